"""The Slack app and its two tokens."""

from bot.cli.setup import dialogue, env_file, manifests
from bot.cli.setup.connections import with_slack
from bot.slack.api import SCOPES, Identity, SlackApi
from gtp_reader.environment import read_layers
from jobs.delivery.destination import DeliveryError

_APP, _BOT = "slack_app_token", "slack_bot_token"
_PREFIXES = {_APP: "xapp-", _BOT: "xoxb-"}
# Without these no channel can be picked, or nothing posted in it.
_NEEDED_SCOPES = ("commands", "chat:write", "channels:read", "groups:read")
_REVOKED = ("token_revoked", "token_expired", "account_inactive")


def connect() -> Identity:
    _unswap()
    present = env_file.saved()
    is_http_mode = "slack_signing_secret" in present and _APP not in present
    names = [_BOT] if is_http_mode else [_APP, _BOT]
    if not present.keys() & {_APP, _BOT}:
        _offer_to_create()
    good = {name for name in names if _was_given(name)}
    for name in names:
        if name not in good:
            dialogue.instruct(f"setup.slack.{name}", "where", "do", "copy", url=manifests.SLACK_APPS)
        while name not in good:
            good |= _ask_for(name)
    return with_slack(SlackApi.identify)


def _name_for(token: str) -> str | None:
    return next((name for name, prefix in _PREFIXES.items() if token.startswith(prefix)), None)


def _unswap() -> None:
    present = env_file.saved()
    app, bot = present.get(_APP, ""), present.get(_BOT, "")
    if (_name_for(app), _name_for(bot)) in ((_BOT, _APP), (_BOT, None), (None, _APP)):
        env_file.save(slack_app_token=bot, slack_bot_token=app)
        dialogue.report("note", "setup.slack.unswapped")


def _offer_to_create() -> None:
    how = dialogue.choose("setup.slack.create", "open", "show", "have")
    if how == "have":
        return
    if how == "open":
        dialogue.open_in_browser(manifests.slack_creation_url())
        dialogue.report("note", "setup.slack.no_page")
    else:
        print(f"\n{manifests.slack_creation_url()}")
    dialogue.instruct("setup.slack.creating", "workspace", "create")


def _was_given(name: str) -> bool:
    """Whether `.env` has a token that works, or now has the environment's."""
    layers = read_layers()
    if name in layers.file:
        works = _works(name, layers.file[name])
        if not works:
            dialogue.report("note", "setup.saved_is_bad")
        return works
    if name not in layers.process:
        return False
    # It may be another program's.
    is_wanted = dialogue.choose("setup.slack.exported", "use", "other", name=name.upper()) == "use"
    return is_wanted and _keep_if_it_works(name, layers.process[name])


def _ask_for(asked: str) -> set[str]:
    """The setting that the answer filled, if any."""
    token = dialogue.ask_token(f"setup.slack.{asked}.prompt")
    name = _name_for(token) or asked
    if name != asked:
        dialogue.report("warning", "setup.slack.swapped", given=name, asked=asked)
        if name in env_file.saved():
            return set()
    return {name} if _keep_if_it_works(name, token) else set()


def _keep_if_it_works(name: str, token: str) -> bool:
    works = _works(name, token)
    if works:
        env_file.save(**{name: token})
    return works


def _works(name: str, token: str) -> bool:
    """Says what is wrong, if anything is."""
    if not (token.startswith(_PREFIXES[name]) and token.isascii() and token.isprintable()):
        key = "setup.slack.user_token" if token.startswith(("xoxp-", "xoxe")) else "setup.slack.wrong_kind"
        dialogue.report("fault", key, asked=name, prefix=_PREFIXES[name])
        return False
    try:
        if name == _BOT:
            return _has_its_scopes(with_slack(SlackApi.identify, token))
        with_slack(lambda slack: slack.call("apps.connections.open"), token)
    except DeliveryError as error:
        dialogue.report("fault", _refusal(name, error.code), asked=name, cause=error.code)
        return False
    dialogue.report("ok", "setup.slack.slack_app_token.accepted")
    return True


def _refusal(name: str, code: str) -> str:
    if code in _REVOKED:
        return f"setup.slack.{name}.revoked"
    if code == "missing_scope" and name == _APP:
        return "setup.slack.slack_app_token.no_scope"
    return "setup.slack.refused"


def _has_its_scopes(bot: Identity) -> bool:
    lacking = [scope for scope in SCOPES if bot.scopes is not None and scope not in bot.scopes]
    for scope in lacking:
        is_needed = scope in _NEEDED_SCOPES
        dialogue.report("fault" if is_needed else "warning", "doctor.scope", scope=scope, use=scope.replace(":", "_"))
    if set(lacking) & set(_NEEDED_SCOPES):
        return False
    dialogue.report("ok", "doctor.slack", bot=bot.name, team=bot.team)
    return True
