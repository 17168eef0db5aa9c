"""The whole workflow."""

from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from paperloop.config import Resolved
from paperloop.nodes import Nodes, follow, keep_tracing_opt_in
from paperloop.settings import Options, Settings
from paperloop.state import Input, Output, State


def build_graph(
    settings: Settings | Resolved | None = None,
    *,
    resume: Path | None = None,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
) -> CompiledStateGraph[State, Options, Input, Output]:
    """Without `settings`, each call reads the environment. With `resume`, finished steps pass straight through."""
    nodes = Nodes(settings, resume)
    flow = StateGraph(State, context_schema=Options, input_schema=Input, output_schema=Output)

    flow.add_node("start_run", nodes.start_run)
    flow.add_node("generate_queries", nodes.step("generate_queries"))
    flow.add_node("search", nodes.step("search"))
    flow.add_node("read_papers", nodes.step("read_papers"))
    flow.add_node("reflect", nodes.step("reflect"))
    flow.add_node("propose_experiment", nodes.step("propose_experiment"))
    flow.add_node("approve", nodes.approve)
    flow.add_node("run_experiment", nodes.step("run_experiment"))
    flow.add_node("write_report", nodes.step("write_report"))

    flow.add_edge(START, "start_run")
    flow.add_edge("start_run", "generate_queries")
    flow.add_edge("generate_queries", "search")
    flow.add_edge("search", "read_papers")
    flow.add_edge("read_papers", "reflect")
    flow.add_edge("reflect", "propose_experiment")
    after_plan = ["run_experiment", "approve"]
    flow.add_conditional_edges("propose_experiment", follow(*after_plan), [*after_plan])
    flow.add_edge("approve", "run_experiment")
    # The next cycle or the report; or back, for knobs after failed code or for approval of a repair.
    after_trials = ["generate_queries", "write_report", "propose_experiment", "approve"]
    flow.add_conditional_edges("run_experiment", follow(*after_trials), [*after_trials])
    flow.add_edge("write_report", END)
    return flow.compile(checkpointer, name="paperloop")


keep_tracing_opt_in()
graph = build_graph()
