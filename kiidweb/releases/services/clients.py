"""Keeping client profiles, and freezing them with the releases that clients are given."""

from collections.abc import Iterable

from stdnum import isin

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.corpus.models import ClientProfile, FrozenProfile, Profile, Release
from kiidweb.corpus.selectors.clients import clients_of, profile_in
from kiidweb.releases.selectors.files import Delivery
from kiidweb.taxonomy.selectors import get_taxonomy, visible_taxonomies

MOST_ISINS = 200_000


def change_client(
    *,
    client: ClientProfile,
    name: str | None = None,
    isins: Iterable[str] | None = None,
    all_funds: bool | None = None,
    taxonomies: Iterable[str] | None = None,
    style: str | None = None,
    language: str | None = None,
) -> ClientProfile:
    """Save a new or stored profile. An argument that is None leaves that value as it is.

    Adding a client under the name of a removed one restores that client, with its past files.
    """
    client.name = clean_name(client.name if name is None else name)
    client.key, client.style = spelling_key(client.name), style or client.style
    namesake = ClientProfile.every.filter(key=client.key).exclude(pk=client.pk).first()
    if namesake and not namesake.is_removed:
        raise Refused(f"There is a client “{client}” already.")
    if namesake and client.pk:
        raise Refused(f"A removed client keeps its files as “{client}”. Choose another name.")
    if language is not None:
        client.language = _checked_language(language.strip().lower())
    if client.pk is None or isins is not None or all_funds is not None:
        client.isins = _chosen_isins(client, isins, all_funds=bool(all_funds))
    if taxonomies is not None:
        chosen = (get_taxonomy(each, archived_too=True) for each in taxonomies)
        client.taxonomy_ids = sorted({taxonomy.pk for taxonomy in chosen})
    client.pk = namesake.pk if namesake else client.pk
    client.save()
    return client


def remove_client(*, client: ClientProfile) -> None:
    """Remove a client. It gets no new files, but its past files can still be downloaded."""
    if client.frozen_profiles.exists():
        ClientProfile.objects.filter(pk=client.pk).update(is_removed=True)
    else:
        client.delete()


def freeze_profiles(release: Release) -> None:
    """Freeze the clients' profiles at signing. A partial correction reuses its original's."""
    if release.corrected and release.base:
        given = set(release.base.profiles.values_list("client", flat=True))
        clients = [(client, own) for client, own in clients_of(release.base) if client.pk in given]
    else:
        clients = [(client, client) for client in ClientProfile.objects.all()]
    for client, profile in clients:
        _freeze(release, client, profile, FrozenProfile.Occasion.SIGNING)


def deliver(client: ClientProfile | None, *releases: Release) -> list[Delivery]:
    """Return the releases as a client gets them, freezing its profile in any it has not had yet."""
    if client is None:
        return [Delivery(release) for release in releases]
    profiles = [profile_in(release, client) for release in releases]
    return [
        Delivery(release, _freeze(release, client, profile, FrozenProfile.Occasion.LATER))
        for release, profile in zip(releases, profiles, strict=True)
    ]


def _freeze(release: Release, client: ClientProfile, profile: Profile, occasion: str) -> Profile:
    values = profile.values | {"occasion": occasion}
    return FrozenProfile.objects.get_or_create(values, release=release, client=client)[0]


def class_languages() -> list[str]:
    classes = (c for taxonomy in visible_taxonomies() for c in taxonomy.rules.categories)
    return sorted({language for category in classes for language, _ in category.names})


def _checked_language(language: str) -> str:
    if language not in ("", *class_languages()):
        known = ", ".join(class_languages()) or "none yet"
        raise Refused(f"No class has a name in “{language}”. Their languages are: {known}.")
    return language


def _chosen_isins(
    client: ClientProfile, isins: Iterable[str] | None, *, all_funds: bool
) -> list[str]:
    """Return the ISINs to store. An empty list means every fund, so it needs `all_funds`."""
    kept = [] if all_funds else client.isins
    listed = kept if isins is None else _checked_isins(isins)
    if listed and all_funds:
        raise Refused("Either list the client's ISINs or choose all funds, and not both.")
    if not listed and not all_funds:
        raise Refused(
            "No ISIN is listed. List the client's ISINs, or choose all funds "
            "(--all-funds on the command line, all_funds in the API)."
        )
    return listed


def _checked_isins(given: Iterable[str]) -> list[str]:
    listed = list(dict.fromkeys(map(isin.compact, given)))
    if len(listed) > MOST_ISINS:
        raise Refused(f"A client can have at most {MOST_ISINS:,} ISINs.")
    if wrong := [each[:20] for each in listed if not isin.is_valid(each)]:
        more = f" and {len(wrong) - 5:,} more" if wrong[5:] else ""
        raise Refused(f"These are not valid ISINs: {', '.join(wrong[:5])}{more}.")
    return listed
