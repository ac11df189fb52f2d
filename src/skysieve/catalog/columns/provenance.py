"""Which survey a file's photometry is from, and so what its bands are.

A letter is not enough: G is Gaia's beside BP, and SDSS's in a file that is all in capitals.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from skysieve.catalog.columns.aliases import meaning_of, split_unit
from skysieve.surveys import INFRARED_BANDS, SURVEYS, UGRIZY, KnownSurvey, matches

_IN_CAPITALS = re.compile(r"(e_|err_|mag_)?([UGRI])(_?mag|_?err|0)?")
_SETS_OF_UGRIZY = [survey for survey in SURVEYS.values() if survey.is_ugrizy]
_OTHERS = [survey for survey in SURVEYS.values() if not survey.is_ugrizy]


def of_another_system(names: Sequence[str]) -> set[str]:
    """Return names such as Gmag and Rmag beside imag, which are not in its set of filters."""
    return {
        name
        for name in names
        if (parts := _IN_CAPITALS.fullmatch(name))
        and any(f"{parts[1] or ''}{band}{parts[3] or ''}" in names for band in "ugri")
    }


def _photometry(names: Iterable[str], bands: Sequence[str]) -> dict[str, str]:
    """Map the names that would be photometry in these bands to their bands."""
    meanings = {name: meaning_of(name, bands) for name in names}
    return {
        name: meaning.band
        for name, meaning in meanings.items()
        if meaning and meaning.band and not meaning.role.startswith(("ext", "trans", "flags"))
    }


def _signed(surveys: Iterable[KnownSurvey], names: Iterable[str]) -> list[KnownSurvey]:
    spellings = {spelling for name in names for spelling in (name, split_unit(name)[0].strip())}
    return [s for s in surveys if any(matches(s.signature, name) for name in spellings)]


def other_systems(names: Sequence[str]) -> list[KnownSurvey]:
    """Return the surveys with bands other than ugrizy whose photometry a file holds."""
    return [survey for survey in _signed(_OTHERS, names) if _photometry(names, survey.bands)]


def survey_of(
    names: Sequence[str], columns: Mapping[str, str | None], bands: Sequence[str] | None
) -> KnownSurvey | None:
    """Return the survey that the names show, if any. `columns` and `bands` are the user's."""
    keys = [key for key, name in columns.items() if name]
    foreign = of_another_system(names)
    if any(name.lower() == "bpmag" for name in names):
        foreign.add("rpmag")
    ugrizy = _photometry((name for name in names if name not in foreign), UGRIZY)
    vectors = [name for name in names if name.endswith("[0]")]
    # The magnitudes' own names say more than an identifier that a cross-match brought along.
    by_magnitudes = _signed(_SETS_OF_UGRIZY, [*ugrizy, *vectors])
    usual = next(iter(by_magnitudes + _signed(_SETS_OF_UGRIZY, names)), None)
    if usual is SURVEYS["des"] and _signed([SURVEYS["delve"]], names):
        usual = SURVEYS["delve"]  # It has DES's names for its magnitudes.

    others = other_systems([*names, *keys])
    if bands:
        if set(bands) & set(UGRIZY) or (by_magnitudes and set(map(str.lower, bands)) <= {*UGRIZY}):
            return usual
        whole = [survey for survey in _OTHERS if set(bands) <= set(survey.bands)]
        return next(iter(whole + [s for s in others if set(bands) & set(s.bands)]), None)
    small = {band for name, band in ugrizy.items() if not _IN_CAPITALS.fullmatch(name)}
    asked = any(key.endswith(band) for key, band in _photometry(keys, UGRIZY).items())
    if by_magnitudes or asked or len(small & set("gri")) >= 2 or not others:
        return usual
    found = set(ugrizy.values())
    rival = set(_photometry([*names, *keys], others[0].bands).values())
    return usual if {"g", "r"} <= found and len(found) > len(rival) else others[0]


def infrared_bands(bands: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """Return the infrared bands that the names show, and that are redder than all of `bands`."""
    found = set(_photometry(names, INFRARED_BANDS).values())
    # Y is another spelling of y, unless the file has both.
    of_y = _photometry(names, ("Y",))
    if not any("Y" in name and name.replace("Y", "y") in of_y for name in of_y):
        found.discard("Y")
    last = max((INFRARED_BANDS.index(b) for b in bands if b in INFRARED_BANDS), default=-1)
    return tuple(band for band in INFRARED_BANDS[last + 1 :] if band in found)


def usual_bands(survey: KnownSurvey | None, names: Sequence[str]) -> tuple[str, ...]:
    """Return the bands to look for. A lone `mag` stands for a band that is not named."""
    if survey and not survey.is_ugrizy:
        return survey.bands
    lone = next((name for name in names if name.lower() in ("mag", "magnitude")), None)
    return (lone.lower(),) if lone and not _photometry(names, UGRIZY) else UGRIZY
