name: CI

on:
  push:
    branches: [<branch>]
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
