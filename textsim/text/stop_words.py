"""English function words and their contractions. No word here can be a text's subject matter."""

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
