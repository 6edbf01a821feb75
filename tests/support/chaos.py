"""Pull requests through two workers on PostgreSQL, while workers and the database are killed."""

import random
import time
from collections import Counter

from support.github.fixtures import SHOP, broken
from support.github.routes.apps import app_of
from support.serving import Deployment, pull_payload, until


def run(folder, github, postgres, size, patience=600):
    """Returns the pull requests, and how many workers' jobs were taken over."""
    repos = [github.create_repo(f"acme/shop{n}", SHOP) for n in range(max(1, size // 50))]
    app_of(github).install(*repos)
    with (
        postgres.database() as url,
        Deployment(folder, github, DATABASE_URL=url, DIFFPROOF_WORKER_TIMEOUT=6) as site,
    ):
        site.serve(WORKER_CONCURRENCY=0)
        first, second = (site.start("worker", machine=name) for name in ("first", "second"))
        until(lambda: site.log_file.read_text().count("Working on") == 2)
        until(lambda: "The reconcile job is done" in site.log_file.read_text())
        pulls = []
        for n in range(size):
            with github.lock:  # The workers may be listing pull requests.
                pulls.append(repos[n % len(repos)].open_pull({"a.py": broken(f"n{n}")}))
        deliveries = [pull_payload(p, action) for p in pulls for action in ("opened", "reopened")]
        for payload in random.Random(1).sample(deliveries * 2, size * 4):
            assert site.deliver(payload).status_code == 202

        def reach(share):
            until(lambda: sum(bool(pull.comments) for pull in pulls) >= share * size, patience)

        reach(0.1)
        first.kill()
        site.start("worker", machine="first")
        until(lambda: site.log_file.read_text().count("Working on") == 3)
        reach(0.3)
        postgres.stop()
        assert site.deliver(deliveries[0]).status_code == 503
        time.sleep(2)
        postgres.start()
        reach(0.6)
        second.kill()  # For good, and its machine with it.
        reach(1)
        for pull in pulls:
            site.settled(pull)
        states = Counter(row["state"] for pull in pulls for row in site.reviews_of(pull))
        assert states == {"done": size}, states
    return pulls, site.log_file.read_text().count("were taken over")


def outcomes(pulls):
    """How many pull requests have each (reviews, threads, comments, check conclusions)."""

    def outcome(pull):
        head = pull.head
        checks = tuple(r.get("conclusion") for r in pull.repo.check_runs if r["head_sha"] == head)
        return len(pull.reviews), len(pull.threads), len(pull.comments), checks

    return Counter(map(outcome, pulls))


EXACTLY_ONCE = (1, 1, 1, ("failure",))
