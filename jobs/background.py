"""The work that gives way to commands and polls: first scans and the slow sweep."""

from collections.abc import Sequence

from gtp_reader.github.pacing import Priority
from jobs.context import Context
from jobs.looking import Looker
from jobs.running import wait_for
from jobs.scan import advance_scans
from jobs.store import looks, watches
from jobs.store.tables import Look

_BATCH = 40
# A read that takes longer goes on beside the next batch.
_PATIENCE = 30


async def background_step(context: Context, looker: Looker) -> bool:
    """Do a little. Return whether there may be more."""
    listed = await advance_scans(context)
    repos = await context.database.read(watches.repositories)
    readable = [repo for repo in repos if not repo.failure and context.guard.allows(repo.name, private=repo.private)]
    for priority in (Priority.BACKGROUND, Priority.SPARE):
        names = {repo.id: repo.name for repo in readable if context.can_spend(repo.name, priority)}
        due = await context.database.read(looks.due, list(names), priority, context.clock.now(), _BATCH)
        if waiting := [look for look in due if not looker.is_busy_with(look)]:
            await wait_for([looker.start(names[look.repo_id], look) for look in waiting], _PATIENCE)
            # Reads that could not be recorded are still due; going straight on would spend the budget on them.
            left = await context.database.read(looks.due, list(names), priority, context.clock.now(), _BATCH)
            return not _turns(waiting) <= _turns(left)
    return listed


def _turns(due: Sequence[Look]) -> set[object]:
    return {(look.task, look.due_at) for look in due}
