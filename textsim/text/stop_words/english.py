"""English function words and their contractions. Published English lists hold nouns, such as "fire"."""

_DETERMINERS = """
a an the this that these those each every either neither some any no all both few fewer many much more most
less least several such other others another own same enough
"""
_PRONOUNS = """
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her
hers herself it its itself they them their theirs themselves oneself who whom whose which what whoever
whomever whichever whatever someone somebody something anyone anybody anything everyone everybody everything
nobody nothing none
"""
_PREPOSITIONS = """
about above across after against along amid among amongst around as at before behind below beneath beside
besides between beyond by despite down during except for from in inside into of off on onto out outside over
per since through throughout till to toward towards under underneath unlike until up upon via with within
without
"""
_CONJUNCTIONS = """
and but or nor so yet although though because if unless whether while whilst whereas than when whenever
where wherever whereby why how
"""
_AUXILIARIES = """
am is are was were be been being have has had having do does did doing can cannot could may might must shall
should will would ought
"""
_ADVERBS = """
not here there then thus hence therefore however moreover furthermore nevertheless nonetheless otherwise
also too very quite rather just only even else again ever never already almost
"""
_CONTRACTIONS = """
i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's she'll she'd it's
it'll it'd they're they've they'll they'd that's that'll there's there'll here's who's who'll who'd who've
what's what're what'll when's where's why's how's let's isn't aren't wasn't weren't ain't haven't hasn't
hadn't don't doesn't didn't can't couldn't mightn't mustn't needn't shan't shouldn't won't wouldn't could've
might've must've should've would've
"""

ENGLISH = frozenset(
    (
        _DETERMINERS + _PRONOUNS + _PREPOSITIONS + _CONJUNCTIONS + _AUXILIARIES + _ADVERBS + _CONTRACTIONS
    ).split()
)

_NEGATIVES = "no not nor neither never none nobody nothing cannot without"
NEGATIONS = frozenset(_NEGATIVES.split()) | {word for word in ENGLISH if word.endswith("n't")}

# Stop words of other languages that English texts use too, as words, names or abbreviations.
_LOOKALIKES = """
abu ad ada af ag agar agora ah ai aj al ala alas ale ali allen allo als alt alta ama ami amit ana anders andre
ans ant ante anterior apa ar asa asia asian att au aura aux av avant az ba bane bare bat ben bent bet bi bile
bin bio biz bland bo bom bon bona bra buenos bus ca cali cam car care cat ce ces chi ci cia cine cio cite citi
co col com come comment con conform contra coz cu cum cz da dal dan dar dat dele dell dem demi den desi design
dia dice die dies dig din dir dire dock dog don dong dont door dos dove dr due durant ea ed eden eg eh eli
ella ellen em email embargo encore end er era eras es esa est eta etc eu ex exact face fan fare fez fi fin
fine fins folk font force fu ga gal ge gene gi go god gran grande greta ha hal ham han hans hark hat hay
heller hem hi hit ho hoe hon hun ia ici ide ii iii ill im ina ind inn ins inter io ion ir isi itt iu iv ix jam
jen jim jo jog ka kai kde kim kr lain lama las lat lena like link lite los ma maga mai male mam man mana mane
mange mar mare mas mat mate mayor med meg men mens met mgr mia mig min mina mind mint minus mit mitt mo mod
mode mon moo mu multi mums na nad nah nam nas ned nell nes net nic nice non nora np nr num nun ny nyt oa ob od
ode oh oi ok ole oman one ono op os otto ova pa pak pan par parole part pat pats pe pendant pic pl plus po pod
pole post pot pour pre pres primer pro proc prof proto pta pun quant quasi quell quest quin re reeds sa saber
sale salvo sam sap saps sara save sea sean seas sed sedan see seine sen sense sent sep sex sig sin sine sit
ska sob soc solo solos son sons soy spate sta start ste sub sue super ta tack tad tai taj take tale tan tar
tarp tas tau tel tempo ten thar ti ties til tills tim tine tion tom tome ton tons tot total totes toto tots
tri tsa tse tue ty ul um un uno ur usa ut ute uw va vain valor van var vase ver verso vi vice vid vii viii
ville vin vis visa visas vol volt von want war wong www xi xii xiii xiv xv ya yang yo zen zero
"""
LOOKALIKES = frozenset(_LOOKALIKES.split())
