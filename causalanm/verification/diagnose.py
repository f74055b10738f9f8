"""Why does a DAG fail, and which edits repair it? Each edit is verified before it is offered."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from causalanm.compute.threads import Progress, map_threads
from causalanm.graphs.changes import Change, changed, reversals
from causalanm.graphs.dag import Dag
from causalanm.independence.nulls.subset_tests import judge_subsets, search_subsets
from causalanm.verification.diagnosis import Dependence, Diagnosis, Edit
from causalanm.verification.judge import Judge
from causalanm.verification.repairs import Changes, Repairer
from causalanm.verification.rivals import lead
from causalanm.verification.structure_check import StructureCheck
from causalanm.verification.symptoms import find_symptoms

if TYPE_CHECKING:
    from causalanm.verification.verify import Verification

# In multiples of alpha: an edge with a smaller p-value of its own is not called needless.
_NO_SIGN = 2
_LOOKS = {"add": "missing edge", "reverse": "reversed edge", "confound": "hidden common cause"}


def _dependent_residuals(judge: Judge, dag: Dag) -> tuple[Dependence, ...]:
    """By Westfall and Young's adjustment, which pairs that share a hidden cause would swamp."""
    if judge.model(dag).has_vectors:
        return ()
    tester, model, plan = judge.tester, judge.model(dag), judge.options.plan
    # Each of these resamples costs a refit, and a fifth of them resolves alpha well enough.
    plan = replace(plan, n_resamples=min(plan.n_resamples, round(10 / plan.alpha) - 1))
    search = partial(search_subsets, tester.null(model), sizes=range(2, 3), plan=plan)
    pairs, _, _ = judge_subsets(search, tester.row_plan(model), plan.alpha)
    return tuple(
        Dependence(tuple(sorted(names, key=dag.nodes.index)), each.pvalue)
        for names, each in sorted(pairs.items(), key=lambda item: -item[1].score)
        if each.dependent
    )


def _verified(
    judge: Judge, dag: Dag, proposals: Iterable[Changes], progress: Progress | None
) -> list[Edit]:
    def verify(changes: Changes) -> Edit:
        ruling = judge.ruling(edited := changed(dag, changes))
        return Edit(changes, ruling.joint.evidence[0].pvalue, ruling.verdict, ruling.reason, edited)

    possible = [changes for changes in proposals if judge.can_fit(changed(dag, changes))]
    return map_threads(verify, possible, 1, progress)


def _removals(judge: Judge, dag: Dag) -> Iterator[Changes]:
    """The edges that neither a direct test nor the likelihood finds a sign of."""
    for edge in dag.edges:
        if edge in judge.knowledge.required or not dag.latent.isdisjoint(edge):
            continue
        without = changed(dag, changes := (Change("remove", edge),))
        check = judge.checker.direct(without, edge, _NO_SIGN)
        tested = check.statements and check.verdict == "not rejected"
        if tested and lead(judge.model(without), judge.model(dag)) > 0:
            yield changes


def _needless(judge: Judge, result: "Verification", progress: Progress | None) -> tuple[Edit, ...]:
    edits = _verified(judge, result.graph, _removals(judge.by_default(), result.graph), progress)
    return tuple(edit for edit in edits if edit.verdict in (result.verdict, "not rejected"))


def _of_structure(
    diagnosis: Diagnosis,
    check: StructureCheck,
    judge: Judge,
    default: Judge,
    progress: Progress | None,
) -> Diagnosis:
    dag, pairs = check.graph, check.violated_pairs
    repairer = Repairer(default, check)
    repairs = _verified(judge, dag, repairer.proposals(), progress)
    barred = tuple(pair for pair in pairs if not repairer.can_join(pair))
    if next(iter(pairs), None) in barred:
        # The other violations may be mere echoes of that one.
        repairs = [edit for edit in repairs if not default.checker.rules_out(edit.graph)]
    # A narrow failure of the structure check may be chance, so it does not cost an edit its place.
    repairs.sort(key=lambda edit: edit.verdict == "rejected" and edit.reason != "structure")
    looks_like = _LOOKS[repairs[0].action if repairs else "add"]
    if check.unnamed_changes and not any(
        edit.reason != "structure" and edit.action != "confound" for edit in repairs[:1]
    ):
        looks_like, repairs = "missing target", []
    if repairs and len({frozenset(change.edge) for change in repairs[0].changes}) > 1:
        looks_like = "several faults"
    return replace(
        diagnosis,
        looks_like=looks_like,
        dependences=tuple(Dependence(pair, each.pvalue) for pair, each in pairs.items()),
        repairs=tuple(repairs),
        barred=barred,
        unnamed_changes=tuple(check.unnamed_changes),
    )


def _of_form(diagnosis: Diagnosis, judge: Judge) -> Diagnosis:
    dag, options = diagnosis.verification.graph, judge.options
    symptoms, spread = find_symptoms(judge.fits, dag, options.plan.alpha), None
    if options.noise == "additive" and any(s.kind == "changing spread" for s in symptoms):
        flexible = replace(options, noise="location-scale")
        spread = Judge(flexible.fits(judge.fits.nodes), flexible, judge.knowledge).ruling(dag)
    settled = spread and spread.verdict != "inconclusive"
    return replace(
        diagnosis,
        looks_like=symptoms[0].kind if symptoms else "form",
        dependences=_dependent_residuals(judge, dag),
        symptoms=tuple(symptoms),
        location_scale_pvalue=spread.joint.evidence[0].pvalue if spread and settled else None,
    )


def diagnose(result: "Verification", judge: Judge, progress: Progress | None) -> Diagnosis:
    dag, diagnosis = result.graph, Diagnosis(verification=result)
    if result.verdict == "not rejected":
        return replace(diagnosis, needless=_needless(judge, result, progress))
    if result.verdict == "inconclusive":
        if result.reason is None:
            return diagnosis
        return replace(_of_form(diagnosis, judge), needless=_needless(judge, result, progress))
    # An asserted formula is the first suspect, so the arrows are judged without it.
    default, ruling = judge.by_default(), None
    if judge.options.strict:
        diagnosis = replace(diagnosis, by_default=(ruling := default.ruling(dag)))
    if (ruling or result).reason == "structure":
        check = ruling.structure if ruling and ruling.structure else result.structure
        return _of_structure(diagnosis, check, judge, default, progress)
    if rival := ruling.rival if ruling else result.rival_graph:
        return replace(
            diagnosis,
            looks_like="reversed edge",
            dependences=_dependent_residuals(judge, dag),
            repairs=tuple(_verified(judge, dag, [tuple(reversals(dag, rival))], progress)),
        )
    return _of_form(diagnosis, judge)
