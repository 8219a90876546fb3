"""Whether a channel wants to hear a piece of news. No I/O."""

from gtp_reader.protocol.vocabulary import State
from jobs.model.messages import News
from jobs.model.preferences import Preferences, Topic

_ALWAYS_WANTED = (News.REOPENED, News.RECORD_DELETED, News.FOUND_HALTED)
_TOPICS = {
    News.CLEARED: Topic.HALT,
    News.HALT_RETURNED: Topic.HALT,
    News.REVIEW: Topic.REVIEW,
    News.GONE_QUIET: Topic.QUIET,
}


def is_wanted(news: News, state: State, preferences: Preferences) -> bool:
    topic = Topic(state) if news is News.CHANGED else _TOPICS.get(news)
    return news in _ALWAYS_WANTED or topic in preferences.alerts
