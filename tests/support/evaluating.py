"""Cases on a tiny repository, and seats whose skill is written into each case."""

import json
import re

from dao_tmux import run_evaluation
from tests.support.reviewing import answers, diff_of, ids_in, reports
from tests.support.scripted_host import ScriptedHost


def case(id, line, *, is_defect=True):
    """A new file whose tenth line is `line`."""
    diff = diff_of(**{id: [*["pass"] * 9, line]})
    defects = [{"file": f"{id}.py", "line": 10}] * is_defect
    return {"id": id, "base": "HEAD", "diff": diff, "defects": defects}


def write_cases(project, *cases):
    project.write(".dao/eval/cases.jsonl", "".join(f"{json.dumps(each)}\n" for each in cases))


def as_the_line_says(seat, round, attempt, prompt):
    """`seen:a` has a report that line, `off:a:4` one 4 lines up, and `fail:a` has it crash.

    Examiners confirm, unless the line says `refuted`.
    """
    if ids_in(prompt):
        return answers("refuted" if "# refuted" in prompt else "confirmed")(prompt)
    file = re.search(r"diff --git a/(\S+)", prompt)[1]
    if f"fail:{seat}" in prompt:
        return {"exit_status": 1}
    if off := re.search(rf"off:{seat}:(\d)", prompt):
        return reports(f"[high] {file}:{10 - int(off[1])} The total is wrong")
    if f"minor:{seat}" in prompt:
        return reports(f"[low] {file}:10 The name is unclear")
    return reports(*[f"[high] {file}:10 The total is wrong"] * (f"seen:{seat}" in prompt))


class Evaluating:
    def __init__(self, project, seats="abc"):
        self.project = project
        self.seat(seats)
        project.commit()

    def seat(self, seats, **keys):
        seats = {seat: {} for seat in seats} if isinstance(seats, str) else seats
        self.project.configure("true", seats=seats, **keys)

    def run(self, script=as_the_line_says, **options):
        asked = []

        def noting(seat, round, attempt, prompt):
            asked.append(f"{seat}{round}")
            return script(seat, round, attempt, prompt)

        try:
            root = self.project.root
            return run_evaluation(adapter=ScriptedHost(noting), work_dir=root, **options)
        finally:
            self.asked = " ".join(sorted(asked))
