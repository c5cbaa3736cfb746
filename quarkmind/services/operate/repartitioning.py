"""`state repartition`: orders a deployment to grow, and follows the workers as they do it."""

import asyncio
from collections.abc import Callable, Collection
from time import monotonic

from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.importing import ROLES, is_foreign
from quarkmind.runtime.kafka.topics import co_partitioned
from quarkmind.services.backend.protocol import Backend

_LOOK_EVERY, _TELL_EVERY = 0.25, 20  # seconds


async def present_count(deployment: Deployment, backend: Backend, wanted: int) -> int:
    """The count that it has or is growing to. Raises unless it can go on to `wanted`."""
    if not (identity := await deployment.store.identity()):
        raise QuarkMindError(
            "This Redis holds no deployment. For a new one, give `quarkmind worker --partitions N`."
        )
    counts = await deployment.counts() or [identity.partitions]
    found = await (await deployment.admin()).partition_counts(co_partitioned())
    if wanted < (most := max(counts[-1], *found.values())):
        raise InputError(wanted, f"there are {most} partitions, and Kafka cannot take any away")
    if wanted > counts[-1] and len(counts) > 1:
        prefix = deployment.settings.group("")
        waiting = {row.group.removeprefix(prefix) for row in await backend.lag() if row.lag}
        for role in await _checked_in(backend, ever=True):
            if any(one.parked for one in await deployment.store.positions(role, counts[-1])):
                waiting.add(role)
        if late := await unsettled(deployment, waiting | await _checked_in(backend), counts[-1]):
            raise QuarkMindError(
                f"The growth to {counts[-1]} is unfinished for {', '.join(late)}. With its workers "
                f"running, run `quarkmind state repartition {counts[-1]}` first."
            )
    return counts[-1]


async def grow(
    deployment: Deployment, backend: Backend, present: int, wanted: int, tell: Callable[[str], None]
) -> list[str]:
    """Returns once every running role has its keys, with the roles that will when they start."""
    if wanted > present:
        await deployment.order_growth(present, wanted)
    await deployment.prepare()
    if len(await deployment.counts()) < 2:
        return []
    tell_at = monotonic() + _TELL_EVERY
    while late := await unsettled(deployment, await _checked_in(backend), wanted):
        if monotonic() > tell_at:
            tell_at += _TELL_EVERY
            prefix, lag = deployment.settings.group(""), await backend.lag()
            stuck = {
                row.group.removeprefix(prefix) for row in lag if row.outbox and not row.consumer_id
            }
            advice = f" Start {', '.join(sorted(stuck))}, which holds output." if stuck else ""
            tell(f"Keys are still moving in {', '.join(late)}.{advice}")
        await asyncio.sleep(_LOOK_EVERY)
    return await unsettled(deployment, [role.name for role in ROLES], wanted)


async def unsettled(deployment: Deployment, roles: Collection[str], count: int) -> list[str]:
    """Those with a partition that has not yet taken over its keys."""
    found, foreign = [], {role.name for role in ROLES if is_foreign(role)}
    for role in sorted(set(roles) - foreign):
        positions = await deployment.store.positions(role, count)
        if any(one.parked or one.partitions < count for one in positions):
            found.append(role)
    return found


async def _checked_in(backend: Backend, ever: bool = False) -> set[str]:
    """The roles that run, or ever have. Plug-ins that this command has not loaded show too."""
    fresh = (name for name, last in (await backend.check_ins()).items() if ever or last.fresh)
    return {name.removeprefix("role/") for name in fresh if name.startswith("role/")}
