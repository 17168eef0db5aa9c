"""The chat graph: one call is one turn. The conversation's memory lies in its folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NotRequired

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from paperloop.config import Resolved
from paperloop.errors import UsageError
from paperloop.nodes import keep_tracing_opt_in, resolve
from paperloop.research import conversation, steps
from paperloop.research.asks import TOOLS
from paperloop.research.conversation import Conversation
from paperloop.research.folder import RunFolder
from paperloop.settings import Options, Settings


class ChatState(MessagesState):
    chat_name: NotRequired[str]  # the chat's folder, made on the first turn
    from_run: NotRequired[str]  # the name of a run in the output folder to start from
    tool: NotRequired[str]


def build_chat_graph(
    settings: Settings | Resolved | None = None, *, from_run: Path | None = None
) -> CompiledStateGraph[ChatState, Options, ChatState, ChatState]:
    @contextmanager
    def opened(name: object) -> Iterator[Conversation]:
        resolved = resolve(settings)
        folder = RunFolder.named(resolved.settings.output_dir, name)
        if folder.header()["kind"] != "chat":
            raise UsageError(f"{name} is a run, not a chat. Give it as from_run.")
        with steps.working(resolved, folder) as bench:
            chat = Conversation(bench)
            yield chat
            chat.save()

    def listen(state: ChatState) -> dict[str, Any]:
        message = steps.checked_topic(str(state["messages"][-1].text) if state["messages"] else "")
        if not (name := state.get("chat_name")):
            resolved, named = resolve(settings), state.get("from_run")
            earlier = RunFolder.named(resolved.settings.output_dir, named).path if named else from_run
            name = conversation.begin(resolved, message, earlier).path.name
        with opened(name) as chat:
            chat.hear(message)
        return {"chat_name": name}

    def choose_tool(state: ChatState) -> dict[str, Any]:
        with opened(state.get("chat_name")) as chat:
            return {"tool": chat.choose()}

    def use(tool: str) -> Any:
        def node(state: ChatState) -> None:
            with opened(state.get("chat_name")) as chat:
                chat.use(tool)

        return node

    def answer(state: ChatState) -> dict[str, Any]:
        with opened(state.get("chat_name")) as chat:
            return {"messages": [AIMessage(chat.answer())]}

    flow = StateGraph(ChatState, context_schema=Options)
    flow.add_node(listen).add_node(choose_tool).add_node(answer)
    flow.add_edge(START, "listen").add_edge("listen", "choose_tool").add_edge("answer", END)
    flow.add_conditional_edges("choose_tool", lambda state: state["tool"], [*TOOLS])
    for tool in ("search", "read", "experiment"):
        flow.add_node(tool, use(tool)).add_edge(tool, "choose_tool")
    return flow.compile(name="chat")


keep_tracing_opt_in()
graph = build_chat_graph()
