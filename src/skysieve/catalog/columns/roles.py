"""Which column plays which role, from the names and the user's `columns`."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from skysieve.catalog.columns.aliases import Meaning, loosely, meaning_of, roles_in, split_unit
from skysieve.catalog.columns.provenance import of_another_system
from skysieve.errors import InputError
from skysieve.surveys import UGRIZY, KnownSurvey

_ELEMENT = re.compile(r"(.+)\[(\d+)\]")
_REDSHIFT_ERRORS = ("zerr", "zerror", "errz", "errorz", "ez", "sigmaz")
_LAST_RESORT = 99


@dataclass(frozen=True)
class Roles:
    path: str
    candidates: Mapping[str, Sequence[str]]
    """The best columns for each role. More than one is a mistake only if the role is used."""
    chosen: frozenset[str]
    """The roles that the user set."""

    def __contains__(self, role: str) -> bool:
        return role in self.candidates

    def __getitem__(self, role: str) -> str:
        first, *others = self.candidates[role]
        if others:
            raise InputError(
                f"{self.path}: `{first}` and `{others[0]}` could both be the {role} column. "
                f'Choose one in the config, as in `columns: {{{role}: "{first}"}}`.'
            )
        return first


def listing(names: Sequence[str], limit: int = 40) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def _vectors(names: Sequence[str]) -> dict[str, list[str]]:
    vectors = defaultdict(list)
    for name in names:
        if match := _ELEMENT.fullmatch(name):
            vectors[match[1]].append(name)
    return vectors


def _find(path: str, key: str, wanted: str, names: Sequence[str]) -> str:
    for alike in (str, str.casefold, loosely):
        if len(found := [name for name in names if alike(name) == alike(wanted)]) == 1:
            return found[0]
    close = difflib.get_close_matches(wanted, names, n=1)
    hint = f"Did you mean `{close[0]}`?" if close else f"Its columns are {listing(names)}."
    raise InputError(f"columns.{key}: {path} has no column `{wanted}`. {hint}")


def _role_named(key: str, bands: Sequence[str]) -> str:
    if key in roles_in(bands):
        return key
    if meaning := meaning_of(key, bands):
        return meaning.role
    raise InputError(
        f"columns.{key}: `{key}` is not a role. Write `role: column name`, with roles such as id, "
        "ra, dec, pmra, type, redshift, ebv, mag_r, err_r, dered_r, psf_r, flux_r and "
        f"extinction_r. Name bands other than {', '.join(bands)} in `photometry.bands`."
    )


def _chosen_by_user(
    path: str,
    names: Sequence[str],
    columns: Mapping[str, str | None],
    bands: Sequence[str],
    vector_bands: Sequence[str],
) -> dict[str, str | None]:
    vectors = _vectors(names)
    chosen: dict[str, str | None] = {}
    for key, wanted in columns.items():
        name = None if wanted is None else _find(path, key, wanted, [*names, *vectors])
        if name is not None and name not in names:
            if len(vectors[name]) != len(vector_bands):
                raise InputError(
                    f"columns.{key}: `{name}` holds {len(vectors[name])} values a row, but the "
                    f"bands are {', '.join(vector_bands)}. List its bands in `photometry.bands`."
                )
            for band, element in zip(vector_bands, vectors[name], strict=True):
                chosen[_role_named(f"{key}_{band}", [*bands, band])] = element
            continue
        role = _role_named(key, bands)
        own = meaning_of(name or "", bands)
        # A column that is already dereddened must not be dereddened again.
        if own and role.startswith("mag_") and own.role == role.replace("mag_", "dered_"):
            role = own.role
        chosen[role] = name
    return chosen


def _has_sibling(name: str, names: Iterable[str]) -> bool:
    """zErr is a band's error beside rErr, and the redshift's without it."""
    return not {name.replace("z", band) for band in "ugri"}.isdisjoint(names)


def _is_coordinate(y: str, names: Sequence[str]) -> bool:
    """Y is a band beside x and y, and a position beside any other x."""
    return any(name.lower() == "x" for name in names) and not (y == "Y" and "y" in names)


def _eazy_pairs(names: Sequence[str], bands: Sequence[str]) -> dict[str, Meaning]:
    """In EAZY's catalogues `f_B` is a flux and `e_B` its error. In VizieR's, `f_B` is a flag."""
    named = {name.lower(): name for name in names}
    found = {}
    for band in bands:
        flux, error, *magnitudes = (
            named.get(form.format(band).lower()) for form in ("f_{}", "e_{}", "{}", "{}mag")
        )
        if flux and error and not any(magnitudes):
            found[flux] = Meaning(f"flux_{band}", 1, band)
            found[error] = Meaning(f"flux_err_{band}", 1, band)
    return found


def _meanings(
    names: Sequence[str], bands: Sequence[str], vector_bands: Sequence[str]
) -> dict[str, Meaning]:
    spelled = {name: name for name in names if not _ELEMENT.fullmatch(name)}
    for stem, elements in _vectors(names).items():
        # A vector called only `mag` or `flux` does not say whose bands it holds.
        if len(elements) == len(vector_bands) and loosely(stem) not in ("mag", "flux"):
            spelled |= {e: f"{stem}_{band}" for e, band in zip(elements, vector_bands, strict=True)}
    found = {name: m for name, spelling in spelled.items() if (m := meaning_of(spelling, bands))}

    letters = {name: loosely(split_unit(name)[0]) for name in names if name[0] != "_"}
    unmistakable = {*"ugri", *map(loosely, bands)} - {"z", "y", "b"}
    beside_bare_bands = bool(unmistakable & set(letters.values()))
    for name, letter in letters.items():
        if letter == "z" and not beside_bare_bands:
            found[name] = Meaning("redshift", rank=1)
        elif letter == "y" and (_is_coordinate(name, names) or not beside_bare_bands):
            found.pop(name, None)
        elif letter in ("y0", "z0") and name in found and "x0" in letters.values():
            del found[name]
        elif letter in _REDSHIFT_ERRORS and not _has_sibling(letter, letters.values()):
            found.pop(name, None)
    return found | _eazy_pairs(names, bands)


def _without_other_bands(found: dict[str, Meaning], names: Sequence[str]) -> dict[str, Meaning]:
    """Where a file has both g and G, leave out the names of the one that is not looked for."""
    capitals = of_another_system(names)
    in_capitals = {
        meaning.band
        for name, meaning in found.items()
        if meaning.band in ("U", "G", "R", "I") and (name in capitals or not meaning_of(name))
    }
    return {
        name: meaning
        for name, meaning in found.items()
        if not (name in capitals and meaning.band in UGRIZY)
        and not (meaning.band in in_capitals and meaning.band not in name and meaning_of(name))
    }


def _as_the_survey_means(
    survey: KnownSurvey | None, found: dict[str, Meaning], names: Sequence[str]
) -> dict[str, Meaning]:
    if survey is None:
        return found
    private = {name.lower(): role for name, role in survey.private_names.items()}
    found = {name: meaning for name, meaning in found.items() if name.lower() not in private}
    for name in names:
        if role := private.get(name.lower()):
            found[name] = Meaning(role, _LAST_RESORT)
    return found


def assign_roles(
    path: str,
    names: Sequence[str],
    columns: Mapping[str, str | None],
    bands: Sequence[str],
    vector_bands: Sequence[str],
    survey: KnownSurvey | None = None,
) -> Roles:
    """Match columns to roles. `vector_bands` are the bands along a vector column."""
    chosen = _chosen_by_user(path, names, columns, bands, vector_bands)
    redshift = chosen.get("redshift")
    for role, name in chosen.items():
        if name and name == redshift and role != "redshift":
            raise InputError(
                f"columns: `{name}` is given as both the redshift and {role}. What is to be "
                "predicted cannot also be an input: name another column for one of them."
            )
    taken = {name: role for role, name in chosen.items()}
    ranked = defaultdict(list)
    found = _without_other_bands(_meanings(names, bands, vector_bands), names)
    band_of = roles_in(bands)
    for name, (role, rank, band) in _as_the_survey_means(survey, found, names).items():
        # `r: psfMag_r` leaves psfMag_r its own role too, since the band is the same.
        free = name not in taken or (band and band_of.get(taken[name]) == band)
        if role not in chosen and free:
            ranked[role].append((rank, name))
    candidates = {
        role: [name for rank, name in found if rank == min(found)[0]]
        for role, found in ranked.items()
    }
    candidates |= {role: [name] for role, name in chosen.items() if name}
    return Roles(path, candidates, frozenset(role for role, name in chosen.items() if name))
