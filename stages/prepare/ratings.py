"""Recognises rating scales that are written in words, such as Disagree … Agree or Never … Always."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from partita.stages.prepare.missing_codes import NO_ANSWER

# A scale lists its steps from low to high, parted by "<". The wordings of one step are parted by "|".
_BETWEEN_POLES = (
    "extremely {no}|completely {no}|totally {no}|{no} completely|definitely {no}|not at all {yes}|not {yes} at all"
    " < strongly {no}|{no} strongly|very {no}|highly {no} < mostly {no}|quite {no} < {no}|not {yes}"
    " < moderately {no}|fairly {no} < somewhat {no}|{no} somewhat|rather {no}|tend to {no}|not very {yes}|not so {yes}"
    "|not too {yes} < slightly {no}|{no} slightly|{no} a little|a little {no}"
    " < neutral|neither|neither {yes} nor {no}|neither {no} nor {yes}|neither {yes} or {no}|undecided|not sure|unsure"
    "|no opinion"
    " < slightly {yes}|{yes} slightly|{yes} a little|a little {yes}"
    " < somewhat {yes}|{yes} somewhat|rather {yes}|tend to {yes} < moderately {yes}|fairly {yes} < {yes}"
    " < mostly {yes}|quite {yes} < strongly {yes}|{yes} strongly|very {yes}|highly {yes}"
    " < extremely {yes}|completely {yes}|totally {yes}|{yes} completely|definitely {yes}"
)
_POLES = (
    "disagree agree, dissatisfied satisfied, unsatisfied satisfied, unlikely likely, unimportant important, "
    "difficult easy, unhappy happy, oppose support, oppose favor, oppose favour, disapprove approve, dislike like, "
    "negative positive, untrue true, false true, inaccurate accurate, uninterested interested, useless useful, "
    "unhelpful helpful, unfamiliar familiar, uncomfortable comfortable, unconfident confident, unsafe safe, "
    "unconcerned concerned, unworried worried, ineffective effective, unacceptable acceptable"
)
_OTHER_SCALES = (
    "never < almost never|hardly ever|very rarely < rarely|seldom < occasionally < sometimes|some of the time"
    " < about half the time < fairly often < often|frequently < very often|very frequently"
    " < usually|most of the time < almost always|nearly always < always|all of the time|all the time",
    "never < less often|rarely < yearly|once a year < a few times a year < less than once a month"
    " < monthly|once a month < a few times a month|several times a month < weekly|once a week"
    " < a few times a week|several times a week < daily|every day|once a day < several times a day",
    "terrible|awful < very poor|very bad < poor|bad < below average < fair < average|neutral|ok|okay|satisfactory"
    " < above average < good < very good < excellent < outstanding",
    "not at all|none < very little < a little|slightly|a little bit < somewhat|some < moderately|a moderate amount"
    " < quite a bit|much < a lot|very|very much < a great deal|extremely|completely",
    "none < very low < low < medium|moderate|average|middle < high < very high",
    "none|absent < minimal < mild < moderate < severe < very severe",
    "much worse < worse < somewhat worse|slightly worse < about the same|the same|same|no change"
    " < somewhat better|slightly better < better < much better",
    "definitely not < probably not < maybe|possibly|might or might not|not sure|unsure < probably|probably yes"
    " < definitely|definitely yes",
    "not at all < several days < more than half the days < nearly every day",
    "stimme überhaupt nicht zu|stimme gar nicht zu|trifft überhaupt nicht zu|trifft gar nicht zu"
    " < stimme nicht zu|trifft nicht zu < stimme eher nicht zu|trifft eher nicht zu < teils teils|weder noch|neutral"
    " < stimme eher zu|trifft eher zu < stimme zu|trifft zu"
    " < stimme voll zu|stimme voll und ganz zu|trifft voll zu|trifft voll und ganz zu",
    "sehr unzufrieden < unzufrieden < eher unzufrieden < teils teils|weder noch|neutral < eher zufrieden < zufrieden"
    " < sehr zufrieden",
    "nie < selten < gelegentlich < manchmal < oft|häufig < sehr oft|sehr häufig < immer",
    "pas du tout d accord < pas d accord < plutôt pas d accord < neutre|ni d accord ni pas d accord"
    " < plutôt d accord < d accord < tout à fait d accord",
    "jamais < rarement < parfois < souvent < très souvent < toujours",
    "totalmente en desacuerdo < muy en desacuerdo < en desacuerdo < neutral|ni de acuerdo ni en desacuerdo"
    " < de acuerdo < muy de acuerdo < totalmente de acuerdo",
    "nunca < casi nunca < rara vez|raramente < a veces < a menudo|frecuentemente < casi siempre < siempre",
)


@cache
def _scales() -> list[dict[str, int]]:
    """For each scale, the step of each wording."""
    poles = (pair.split() for pair in _POLES.split(", "))
    scales = (*(_BETWEEN_POLES.format(no=no, yes=yes) for no, yes in poles), *_OTHER_SCALES)
    return [{word: at for at, step in enumerate(scale.split(" < ")) for word in step.split("|")} for scale in scales]


def _wording(level: str) -> str:
    """The words alone: "5 - Strongly agree" is "strongly agree"."""
    return " ".join(re.findall(r"[^\W\d_]+", level.lower()))


def rating_orders(levels: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """The levels from low to high of each column that is a rating scale, without "Don't know" and the like.

    A column also gets the steps that only other columns on its scale have, so that all are spaced alike.
    """
    by_scale: dict[int, dict[str, dict[int, str]]] = defaultdict(dict)
    for name, found in levels.items():
        answers = {level: _wording(level) for level in found if not NO_ANSWER.fullmatch(level)}
        for number, scale in enumerate(_scales()):
            steps = {scale[wording]: level for level, wording in answers.items() if wording in scale}
            if len(steps) == len(answers) > 1:
                by_scale[number][name] = steps
                break
    orders: dict[str, tuple[str, ...]] = {}
    for columns in by_scale.values():
        shared = {step: level for steps in columns.values() for step, level in steps.items()}
        orders |= {name: tuple((shared | steps)[step] for step in sorted(shared)) for name, steps in columns.items()}
    return orders
