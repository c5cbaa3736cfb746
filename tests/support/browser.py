"""Headless Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.needs import missing_service

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing_service("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)
