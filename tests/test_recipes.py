"""The manual's recipes run as they are written, on planted files, and its links lead somewhere."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.planted import make_shop, rotation

ROOT = Path(__file__).parents[1]
RECIPES = (ROOT / "docs" / "recipes.md").read_text("utf-8")
SHOP = make_shop(n_users=200, n_events=15)


def blocks(heading, language="sh", page=RECIPES):
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def write_vectors(name, ids, vectors, role="item"):
    pd.DataFrame({role: ids, "embedding": list(vectors)}).to_parquet(f"{name}.parquet")


@pytest.fixture
def shell(cli, tmp_path, monkeypatch):
    """Runs a block in a folder of planted files, in which ``new`` is far better than ``old``, and gives the outputs."""
    monkeypatch.chdir(tmp_path)
    SHOP.items.to_csv("items.csv", index=False)
    SHOP.events.to_csv("log.csv", index=False)
    for name, noise in {"old": 2.0, "new": 0.2}.items():
        write_vectors(name, SHOP.item_ids, SHOP.vectors(noise).vectors)

    def run(block):
        outputs = []
        for line in block.replace("\\\n", "").splitlines():
            command, _, file = line.partition(" > ")
            program, *arguments = shlex.split(command)
            finished = cli(*arguments)
            assert (program, finished.status) == ("evalcore", 0), finished.err + finished.out
            if file:
                Path(file).write_text(finished.out)
            outputs.append(finished.out)
        return outputs

    return run


@pytest.fixture
def judged(shell):
    """Each query is an item's title, and the items of its group are relevant."""
    queries = [f"q{row}" for row in range(30)]
    pd.DataFrame({"query": queries, "text": SHOP.items["title"][:30]}).to_csv("queries.csv", index=False)
    pairs = np.argwhere(SHOP.groups[:30, None] == SHOP.groups)
    Path("qrels.txt").write_text("".join(f"q{query} 0 {SHOP.item_ids[item]} 1\n" for query, item in pairs))
    for name, noise in {"old": 2.0, "new": 0.2}.items():
        write_vectors(f"{name}-queries", queries, SHOP.vectors(noise, seed=1).vectors[:30], "query")


def test_checking_passes_a_sound_file_and_stops_a_shuffled_one(shell):
    (block,) = blocks("Check a new file")
    assert "neighbours" in shell(block)[1]
    write_vectors("new", SHOP.item_ids, np.random.default_rng(0).permutation(SHOP.vectors().vectors))
    with pytest.raises(AssertionError, match="shuffled"):
        shell(block)


@pytest.mark.slow
def test_choosing_confirms_a_good_candidate_and_shows_it(shell, cli):
    shell(*blocks("Choose among candidates"))
    result = cli("compare", "--study", "shop", "--json").json
    pick = result["verdicts"][0]["pick"]
    assert pick in ("new", "item2vec")
    assert (pick, "dense") in {(row["candidate"], row["method"]) for row in result["results"]}
    report, app = blocks("Show a stakeholder")[0].splitlines()
    shell(report)
    assert f"“{pick}”" in Path("report.html").read_text("utf-8")
    assert app == "evalcore app shop"  # tests/browser opens studies in this way.


def test_search_picks_the_sharper_vectors(shell, judged):
    (output,) = shell(blocks("Pick a text encoder for search")[1].strip() + " --json")
    assert {each["task"]: each["pick"] for each in json.loads(output)["verdicts"]}["search"] == "new"


@pytest.mark.text
def test_search_grades_each_encoder_beside_keywords(shell, judged):
    pytest.importorskip("sentence_transformers")
    from tests.pretrain.test_encoder import save_model

    block = blocks("Pick a text encoder for search")[0]
    # A folder of a model's name stands in for its download.
    for seed, name in enumerate(re.search(r"--encoders (\S+)", block)[1].split(",")):
        Path(name).mkdir(parents=True)
        save_model(Path(name), seed)
    (output,) = shell(block.strip() + " --json")
    searched = {row["candidate"] for row in json.loads(output)["results"] if row["task"] == "search"}
    assert "baseline:bm25" in searched
    assert len({name for name in searched if not name.startswith("baseline:")}) == 2


@pytest.mark.slow
def test_a_sound_monthly_version_passes_and_its_figures_reach_mlflow(shell, tmp_path, monkeypatch):
    # Each user fills one basket of three in every month from July to November.
    months = np.arange(len(SHOP.events)) % 15 // 3
    SHOP.events.assign(timestamp=[f"2024-{7 + month:02}-15" for month in months]).to_csv(
        "log.csv", index=False
    )
    write_vectors("live", SHOP.item_ids, SHOP.vectors().vectors)
    write_vectors("next", SHOP.item_ids, SHOP.vectors().vectors @ rotation(8))
    shell(*blocks("Gate and follow a monthly version"))

    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    exec(*blocks("Gate and follow a monthly version", "python"), names := {})
    client, run = names["mlflow"].MlflowClient(), names["mlflow"].last_active_run()
    steps = {
        name: [point.step for point in client.get_metric_history(run.info.run_id, f"{name}/value")]
        for name in ("live", "next")
    }
    assert steps == {"live": [0, 1, 2], "next": [1, 2]}
    assert (run.data.tags["ship"], run.data.metrics["neighbour_overlap"]) == ("True", 1)


@pytest.mark.slow
def test_the_readmes_main_job_ends_in_an_open_gate(shell):
    shell(*blocks("The main job", page=(ROOT / "README.md").read_text("utf-8")))
    assert "“new”" in Path("report.html").read_text("utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_in_the_docs_leads_to_a_file_and_its_heading():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data" / "README.md"):
        for path, anchor in re.findall(r"\]\(([^:#)]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
