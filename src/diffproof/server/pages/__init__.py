"""The dashboard: server-rendered pages over the same functions as the API."""

from fastapi import FastAPI

from diffproof.server.pages import (
    assets,
    console,
    evals,
    findings,
    indexing,
    memory,
    overview,
    refusals,
    reviews,
    settings,
)


def install(app: FastAPI) -> None:
    modules = (assets, overview, console, reviews, findings, memory, indexing, evals, settings)
    for module in modules:
        app.include_router(module.router, include_in_schema=False)
    refusals.install(app)
