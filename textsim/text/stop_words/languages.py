"""The lists of the languages other than English, from two libraries, and what is mended in them."""

from typing import NamedTuple


class Language(NamedTuple):
    code: str  # ISO 639-1; empty if no published list is used
    negations: str = ""
    meaningful: str = ""  # numbers, nouns and judgements that the libraries take for stop words
    missing: str = ""  # frequent function words that they lack
    in_both: bool = True  # False where the list of `stop_words` is absent, ancient or badly encoded


# Of two lists that cover a text equally, the earlier is chosen.
LANGUAGES = {
    "spanish": Language(
        "es",
        "no ni nada nadie ningún ninguna ningunas ninguno ningunos nunca sin tampoco",
        """dos tres cuatro cinco seis siete ocho primer primera primero primeros segunda segundo tercera bien
        buen buena buenas bueno buenos mejor mayor gran grandes largo nueva nuevas nuevo nuevos ayer hoy cosas
        cuenta ejemplo embargo empleo estado estados fin lado lugar momento tiempo total trabaja trabajan
        trabajar trabajo usa uso valor verdad verdadera verdadero""",
    ),
    "french": Language(
        "fr",
        "n ne ni pas aucun aucuns sans personne",
        """deux bon début dos droite essai état été force haut mine mot nouveau nouveaux parole personnes
        pièce plein sujet valeur voie""",
        "lorsqu puisqu quoiqu jusqu",
    ),
    "german": Language("de", "nicht nichts nein kein keine keinem keinen keiner keines ohne", "weg"),
    "portuguese": Language(
        "pt",
        "não nem sem",
        """dois segundo bem bom caminho comprido corrente desligado ligado direita estado fim horas iniciar
        inicio maioria nome novo parte povo quieto tempo tipo trabalhar trabalho usa valor verdade
        verdadeiro""",
    ),
    "italian": Language(
        "it",
        "no non mai senza",
        """due tre quattro cinque sette otto nove primo secondo terzo quarto quinto doppio triplo bene buono
        comprare fine gente grande lungo meglio peggio nome nuovi nuovo persone promesso rispetto stati""",
        "d quest quell",
    ),
    "russian": Language(
        "ru",
        "не нет ни нельзя никогда никуда ничего без",
        """один два две двух три четыре пять шесть семь восемь девять десять одиннадцать двенадцать тринадцать
        четырнадцать пятнадцать шестнадцать семнадцать восемнадцать девятнадцать двадцать тысяч миллионов
        первый второй третий четвертый пятый шестой седьмой восьмой девятый десятый одиннадцатый двенадцатый
        тринадцатый четырнадцатый пятнадцатый шестнадцатый семнадцатый восемнадцатый девятнадцатый двадцатый
        времени время год года году день лет дел жизнь имя люди мира процентов человек хорошо лучше
        прекрасно""",
    ),
    "dutch": Language("nl", "niet niets geen zonder"),
    "arabic": Language(
        "ar",
        "ما لا لم لن ولا ولم غير عدم دون",
        """صفر واحد ثلاثة اربعة عشر عشرة الف مليون مليار الاول الاولى الثاني الثانية ايار مايو زيارة سنة سنوات
        صباح مساء عام عاما قوة لقاء يوم ايام""",
        "أن إلى أو إن أي إذا أنه أيضا",
    ),
    "hindi": Language("hi", "न नहीं ना", "दो घर वर्ग", "क्या अब वो हम"),
    "indonesian": Language(
        "id",
        "tak tidak tidakkah tidaklah bukan bukankah bukanlah bukannya belum belumlah enggak enggaknya "
        "jangan janganlah tanpa",
        "kecil",
        "untuk menjadi jadi",
    ),
    "turkish": Language(
        "tr",
        "değil yok hiç hiçbir hiçbiri olmadı olmadığı olmayan olmaz",
        """iki üç dört beş altı yedi sekiz dokuz on yirmi otuz kırk elli altmış yetmiş seksen doksan yüz bin
        milyon milyar trilyon katrilyon ilk iyi hoş doğru iş kaynak""",
        "mi",
        in_both=False,
    ),
    "polish": Language(
        "pl",
        "nie nic nigdy ani bez żaden żadna żadne żadnych",
        "jeden dwa dwaj dwie dwoje ii iii iv vi vii viii ix xi xii xiii xiv xv dobrze lat nowe roku zł",
    ),
    "persian": Language(
        "fa",
        """نه نیست نيست نبود نبايد نباید ندارد ندارم ندارند نداری ندارید نداریم نداشت نداشتم نداشتند نداشته
        نداشتی نداشتید نداشتیم نخواهد نخواهم نخواهند نخواهی نخواهید نخواهیم نشده نكرده نمي نمی نمی\u200cشود
        هرگز هيچ هیچ هیچگاه بدون عدم غير غیر خیر""",
        """دو چهار پنج شش هفت ده بيست هزار ميليون ميليارد اول دوم سوم خوب بد بهتر بزرگ جديد جدید حق خدمات راه
        روز زمان مردم نام""",
    ),
    "romanian": Language(
        "ro",
        "nu nici niciodata nimeni nimic nicăieri fara fără",
        """zero unu doi două trei patru cinci şase şapte opt nouă zece sută prima primul doilea treia treilea
        patra patrulea acord bine bună drept frumos halbă mare nevoie noroc nou noua timp vreme zi""",
        "și își îți deși",
        in_both=False,
    ),
    "greek": Language(
        "el",
        "δε δεν μη μην μή οχι ουτε μητε μήτε ποτε τιποτα τιποτε χωρις κανεις κανεν κανενα καμια ανευ",
        "καλα κακα σωστα ωραια",
        "είναι ότι ήταν έχει έχουν αλλά αυτό αυτή αυτά ή όταν όπως",
        in_both=False,
    ),
    "swedish": Language(
        "sv",
        "inte icke ej nej aldrig inga ingen ingenting inget utan varken",
        """noll två tre fyra fem sex sju åtta nio tio elva tolv tretton fjorton femton sexton sjutton aderton
        nitton tjugo tjugoen tjugoett tjugotvå tjugotre trettio fyrtio femtio sextio sjuttio åttio nittio
        hundra tvåhundra ettusen första tredje fjärde femte sjätte sjunde åttonde nionde tionde elfte tolfte
        bra bäst bättre sämre sämst värre god goda gott stor stora stort större störst liten litet lilla små
        hög högre högst höger vänster beslut dag dagar dagarna dagen kr nummer rätt""",
    ),
    "czech": Language(
        "cs",
        """ne ani aniž bez beze nebyl nebyla nebyli nebyly nedělají nedělá nedělám neděláme neděláte neděláš
        nejsi nejsou nemají nemáme nemáte neměl neni není nestačí nevadí nic""",
        """nula jeden jedna dva dvě tři čtyři pět šest sedm osm devět deset jedenáct dvanáct třináct čtrnáct
        patnáct šestnáct sedmnáct osmnáct devatenáct dvacet sto tisíc tisíce první den design dobrý email nové
        nový strana večer článek článku články""",
    ),
    "hungarian": Language(
        "hu",
        "ne nem nincs sem semmi nélkül",
        "cikk cikkek cikkeket jó jól nagy nagyobb új újabb",
        "is ha ő ők őket között előtt",
    ),
    "serbian": Language(  # Croatian's list, in the Latin script that both use
        "hr",
        "ne ni nema neće nećemo nećete nećeš neću nije nikoga nikoje nikoju nisam nisi nismo niste nisu",
        missing="šta ko gde pre posle",
        in_both=False,
    ),
    "catalan": Language(
        "ca", "no ni pas sense tampoc", "bé mal estat llarg mode primer ús", "l d s m t", in_both=False
    ),
    "danish": Language("da", "ikke", missing="kan så ved"),
    "norwegian": Language(
        "no",
        "ikke ikkje inkje ingen ingi nei uten",
        """arbeid bra folk god lang makt navn ny part punkt rett riktig sant slutt start stille tid tilstand
        verdi""",
    ),
    "finnish": Language(
        "fi",
        "ei eikä eivät emme en et ette ettei ellei elleivät ellemme ellen ellet ellette ilman koskaan kukaan "
        "mikään mitään älä älköön",
        """yksi kaksi kolme neljä viisi kuusi seitsemän kahdeksan kymmenen sata tuhat ensimmäinen kolmas aika
        apu asia hyvä hyvää hyvät jää parempi pieni suuri uusi vaikea vuosi vuoden vuotta""",
    ),
    "lithuanian": Language(
        "lt",
        "ne nei nebe be jokia joks nekaip",
        "vienas",
        "į iš už dėl yra buvo bus jau jo to",
        in_both=False,
    ),
    "armenian": Language("hy", in_both=False),
    "estonian": Language("et", "ei pole ära", in_both=False),
    "basque": Language("eu", "ez", in_both=False),
    "irish": Language(
        "ga",
        "ní níor ná nach gan",
        """aon haon dhá dó beirt trí triúr ceathair ceathrar cúig cúigear seisear seacht seachtar ocht hocht
        ochtar naoi naonúr deich deichniúr fiche tríocha daichead caoga seasca seachtó nócha céad""",
        in_both=False,
    ),
    "esperanto": Language(
        "eo",
        "ne nek nenio nenion neniu neniun",
        """unu du tri kvar kvin ses sep ok naŭ dek unua dua tria kvara kvina sesa sepa oka naŭa deka minus
        plus""",
        in_both=False,
    ),
    "sesotho": Language("st", in_both=False),
    # Only particles, of which 的 alone would make any two texts alike. Other characters must be found.
    "chinese": Language("", missing="的 了 是 在 和 也 就 都 而 及 与 之", in_both=False),
}
# A short text may get a neighbouring language's list, so no list holds these negations.
SHARED_NEGATIONS = "no ne ni non nem sem sin nie nu ei nei pas mai"


def published_list(name: str) -> set[str]:
    """The words that both libraries list, since each has nouns and misprints of its own."""
    import stop_words
    import stopwordsiso

    words = stopwordsiso.stopwords(LANGUAGES[name].code)
    return words.intersection(stop_words.get_stop_words(name)) if LANGUAGES[name].in_both else words
