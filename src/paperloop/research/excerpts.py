"""Which sentences of a paper can stand alone in a review, and how much each is worth before any ranking."""

import re
from dataclasses import dataclass

from paperloop.library.chunk import Chunk
from paperloop.research import wording
from paperloop.research.notebook import Role
from paperloop.text import CJK, SUPERSCRIPTS, sentences

LONGEST = 480
OPENER = re.compile(
    r"(?:However|Moreover|Furthermore|Further|In addition|Additionally|Also|Finally|First|Second|Third|Next|Thus"
    r"|Therefore|Hence|Indeed|Notably|Importantly|Interestingly|Surprisingly|Specifically|In particular|Overall"
    r"|Unfortunately|In contrast|By contrast|Nevertheless|Consequently|As a result|In summary|Concretely|Lastly"
    r"|For (?:example|instance)|On the other hand|In this (?:paper|work|article|study)|Here|In other words|Yet"
    r"|As (?:can be seen|shown) in (?:Table|Figure) \d+|Empirically|Instead|Conversely|In fact"
    r"|More (?:specifically|importantly)|At the same time|Perhaps surprisingly|Similarly|Meanwhile|Besides"
    r"|To this end|In conclusion|As is shown)(?:, | (?=(?:we|our|the|it|this)\b))"
)
_LEANS = re.compile(
    r"(?:It|Its|They|Their|This(?! (?:paper|work|article|study))|These|Those|Such|That|Both|Doing so|Then|So|But|And"
    r"|The (?:latter|former|result\w*|same|method|approach|model|technique|algorithm|reason|proposed|gap|other)"
    r"|Our (?:method|approach|model|technique|algorithm)|Another|One (?:possible )?(?:reason|explanation)"
    r"|There(?=,)|Other|In (?:that|both) cases?|One direction)\b",
    re.I,
)
_LEANS_INSIDE = re.compile(
    r"\b(?:this|these|such|the above|aforementioned) (?!(?:paper|work|article|study|as|that|is|can|may)\b)[a-z]+", re.I
)
_SELF_REFERENCE = re.compile(
    r"\b(?:Section|Sec\.|§|Appendix|Equation|Eqn?\.|Algorithm|Alg\.|Theorem|Figures?|Fig\.|Tables?) ?\(?[\dA-Z]"
    r"|\b(?:above|below|as follows|the following|next section)\b"
)
_CITES = re.compile(r"et al|\[\d+(?:[,–-] ?\d+)*\]|[A-Z]\w+,? \(?(?:19|20)\d\d")
_NOISE = re.compile(
    r"[\ufffd\ue000-\uf8ff∑∈∇∂⊤∥{}|ˆ¯˜]|https?:|www\.|@|©|\b(?:thank|grateful|funded|is organi[sz]ed|we release)\b"
    r"|code (?:is|and|will)|publicly available",
    re.I,
)
_KEYWORDS = re.compile(r"(?:additional )?(?:key ?words(?: and phrases)?|index terms|ccs concepts) ?[.:—–-]", re.I)
# Text that addresses a language model is not a finding.
_INSTRUCTS = re.compile(
    r"\b(?:ignore|disregard) .{0,30}(?:instructions|prompts?)\b|\bsystem prompt:|\byou must\b", re.I
)
_OWN = re.compile(
    r"\b(?:we|this (?:paper|work)) (?:\w+ly |also |further |have |then )?(?:propos|introduc|present|show"
    r"|f[io]u?nd|demonstrat|observ|prove|conclud|establish|argue|hypothesi|conjectur|discover|develop)"
    r"|\bwe (?:dub|call|term|name|coin)\b|\bour (?:\w+ ){0,2}"
    r"(?:show|suggest|indicate|demonstrate|reveal|establish)",
    re.I,
)
_EXPLAINS = re.compile(
    r"\b(?:because|due to|by \w+ing|allows?|enables?|leads? to|so that|thereby|which \w+s"
    r"|instead of|unlike|requires?)\b"
)
_SETUP = re.compile(
    r"^(?:for [^,]+, |[^,]+ experiments?, )?we (?:\w+ly |also |then |first |now )?(?:use|train|set|evaluate|follow"
    r"|report|compare|run|conduct|consider|test|study|describe|discuss|experiment|investigate|analy[sz]e|perform"
    r"|examine|explore|apply|refer|focus|provide|freeze|fix|initiali[sz]e|tune|choose|select)"
    r"|^(?:let|note|see)\b",
    re.I,
)
# Sentences that set the scene or advertise, and tell a reviewer nothing.
_FILLER = re.compile(
    r"\b(?:recently|recent years|traditionally|popular|widely used|de facto|many applications|we (?:hope|plan)"
    r"|(?:ha(?:s|ve) been|were) (?:shown|successful)|the effective-?ness of|sheds? light|(?:present|report) the results"
    r"|is an? (?:important|inherent|key|fundamental|common))",
    re.I,
)
# Wherever these stand, they name nothing that the reader of a review has seen.
_UNNAMED = re.compile(
    r"\bthe proposed (?:method|approach|strategy|model|technique|algorithm)\b|\bthe authors\b"
    r"|\b(?:similar|the same) (?:results?|trends?|behaviou?r|patterns?|conclusions?)\b",
    re.I,
)
_FIRST_PERSON = re.compile(r"\b(?:we|our|this (?:paper|work|article))\b", re.I)
_CONTRAST = re.compile(r"\b(?:however|but|except(?:ion)?|despite|surprising\w*|although|whereas|while|only)\b", re.I)
_OPEN = re.compile(
    r"future (?:work|research|direction)|open (?:question|problem)|remains? (?:unclear|unknown|open|to be)"
    r"|further (?:research|investigation|study)|(?:not|poorly) (?:yet |well |fully )?understood|it is unclear"
    r"|further exploration|we (?:will (?:explore|investigate)|plan to) ",
    re.I,
)
_LIMIT = re.compile(
    r"\b(?:drawback|limitation|downside|disadvantage|suffer|fails?|degrad|diminish|poorly|problematic|cannot"
    r"|not (?:obvious|well.suited)|expensive|overhead|is dependent|mistake|incorrect|worse|hurts?|struggl"
    r"|unable|ill-suited)",
    re.I,
)
_CURES = re.compile(
    r"\b(?:propos|introduc|overcom|address|avoid|mitigat|minimal|little|trivial|negligible|without)", re.I
)
_MEASURED = re.compile(r"\d ?(?:%|×|x\b|times\b|points?\b|BLEU)|\d\.\d")
_SUMMARY = re.compile(r"abstract|conclu|summary|contributions", re.I)
_OTHERS = re.compile(r"related|prior work|previous work|background|preliminar|acknowledg|broader impact|ethic", re.I)


@dataclass
class Excerpt:
    text: str
    page: int | None
    section: str
    prior: float
    role: Role


def excerpts(chunks: list[Chunk], position: int) -> list[Excerpt]:
    """A sentence that leans on the one before it comes with that one."""
    chunk, found = chunks[position], []
    paged, scene = chunk.page is not None, _scene(chunks, position)
    for number, run in enumerate(chunk.text.splitlines()):
        if _KEYWORDS.match(run):
            continue
        before = chunks[position - 1].sentences[-1] if number == 0 and chunk.continues else ""
        for sentence in sentences(run):
            text = sentence.lstrip("•· ")
            if _leans(text):
                text = f"{before} {sentence}" if before and not _LEANS.match(_core(before)) else ""
            if _is_prose(text) and _is_prose(sentence.lstrip("•· "), shortest=4) and chunk.kind != "table":
                prior = _prior(text, chunk) - 2 * (sentence in scene) - (len(text) > len(sentence))
                found.append(Excerpt(text, chunk.page, chunk.section, prior, _role(sentence)))
            elif not paged and 20 < len(sentence) < LONGEST and not _INSTRUCTS.search(sentence):
                # Notes and web pages put facts in lists and rows, which count only if they fit very well.
                found.append(Excerpt(sentence, None, chunk.section, -3, "claim"))
            before = sentence
    return found


def _scene(chunks: list[Chunk], position: int) -> list[str]:
    """An abstract or introduction describes the field until its authors first speak of themselves."""
    section = chunks[position].section
    if not re.match("abstract|introduction", section, re.I):
        return []
    told = [sentence for chunk in chunks if chunk.section == section for sentence in chunk.sentences]
    return told[: next((at for at, sentence in enumerate(told) if _FIRST_PERSON.search(sentence)), 0)]


def _core(sentence: str) -> str:
    opener = OPENER.match(sentence)
    return sentence[opener.end() :] if opener else sentence


def _leans(sentence: str) -> bool:
    core = _core(sentence)
    if re.match(
        r"it (?:is|has been|remains) (?:\w+ ){1,3}(?:that|to|how|wh(?:ether|y|at|en|ich|ere)|if)\b", core, re.I
    ):
        return False
    return bool(
        _LEANS.match(core) or _LEANS_INSIDE.search(core[:70]) or re.match(r"We (?:\w+ ){1,3}(?:it|this|them)\b", core)
    )


def _is_prose(text: str, shortest: int = 7) -> bool:
    if not 0 < len(text) <= LONGEST or _NOISE.search(text) or _INSTRUCTS.search(text):
        return False
    if re.match(f"[{CJK}]", text):
        return text.endswith(("。", "！"))
    tokens = text.split()
    whole = not text[0].islower() or not tokens[0].islower()
    whole = whole and text[0].isalpha() and text.rstrip(f'"”’){SUPERSCRIPTS}').endswith((".", "!"))
    symbols = sum(len(token) == 1 and token not in "aAI" for token in tokens)
    return whole and len(tokens) >= shortest and symbols <= 0.12 * len(tokens) and text.count("(") == text.count(")")


def _prior(text: str, chunk: Chunk) -> float:
    own, core = bool(_OWN.search(text)), _core(text)
    signs = [
        (0.7, bool(_SUMMARY.search(chunk.section))),
        (1.3, chunk.section == "Abstract"),
        (0.5, "introduction" in chunk.section.lower()),
        (-2.0, bool(_FILLER.search(text))),
        (-1.5, bool(_UNNAMED.search(text))),
        (0.5, bool(_CONTRAST.search(text))),
        (-0.5, len(text) > 350),
        (-2.0, bool(_OTHERS.search(chunk.section))),
        (1.2, own),
        (0.6, bool(wording.comparisons(text))),
        (0.5, bool(_MEASURED.search(text))),
        (0.7, bool(_EXPLAINS.search(text))),
        (0.5, bool(_LIMIT.search(text))),
        (-2.5, bool(_SETUP.search(core)) and not own),
        (-1.5, bool(_CITES.search(text)) and not own),  # it reports someone else's work
        (-1.5, bool(re.match(r"\w+ (?:et al|and [A-Z]|& |\()", core))),
        (-2.0, bool(_SELF_REFERENCE.search(core))),
        (-1.0, "=" in text),
        (-1.0, len(text) < 80),
        (-1.5, chunk.kind == "caption"),
    ]
    return sum(weight for weight, present in signs if present)


def _role(sentence: str) -> Role:
    if _OPEN.search(sentence):
        return "open"
    if _MEASURED.search(sentence) or re.search(r"\b(?:outperform|empirical|state.of.the.art)", sentence, re.I):
        return "result"
    return "limit" if _LIMIT.search(sentence) and not _CURES.search(sentence) else "claim"
