"""What is particular to one service. The collector does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import timedelta

from sqlalchemy import Connection

from smokewatch.admission import Source
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.work import Context, Job
from smokewatch_services.ingest.intake import Intake
from smokewatch_services.ingest.live.feed import Feed, Piece

type Emit = Callable[[Piece], None]


class Connector(ABC):
    memory: timedelta  # how long after a post the service may repeat it
    exclusive = True  # two processes would each be given every post
    jobs: Sequence[Job] = ()
    services: Sequence[Callable[[], None]] = ()

    def __init__(self, context: Context, source: Source, screen: CurrentLexicon | None) -> None:
        self.context = context
        self.name = source.name
        # A forum's moderators must hear of a crisis whatever language it is in.
        languages = () if source.private else context.settings.sources.languages
        self.feed = Feed(context, Intake(context, source, screen), languages, self.memory)

    @abstractmethod
    def connect(self, emit: Emit) -> None:
        """Make one connection and emit what it carries, until it fails or the process stops.

        A failure is raised as a Fault. `feed` has been resumed by then.
        """

    def verify(self) -> None:  # noqa: B027
        """Raise a Fault if the service refuses the credentials."""

    def load(self, db: Connection) -> None:  # noqa: B027
        """Read what `save` has kept."""

    def save(self, db: Connection) -> None:  # noqa: B027
        """Keep what must survive a restart, beyond the cursor."""
