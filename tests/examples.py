"""Usage: examples.py DOCUMENT

Runs the sessions shown in a manual page or the README, in one shell in the current directory, and
compares what they print. A session is a block that starts with "$ ". A command goes on while its
line ends in a backslash or a pipe. In the output, a line "..." stands for any lines. "cat FILE"
of a file that does not exist creates it, so that a page can show an input and then use it.
"""

import html
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n", re.MULTILINE)


def blocks(document):
    if document.name == "README":
        indented = re.findall(r"(?:^    .*\n)+", document.read_text("utf-8"), re.MULTILINE)
        return map(textwrap.dedent, indented)
    page = subprocess.check_output(["mandoc", "-Thtml", document], text=True)
    found = re.findall(r"<pre>\n?(.*?)\n?</pre>", page, re.DOTALL)
    return [html.unescape(re.sub(r"<br/>\n|<[^>]*>", "", block)) + "\n" for block in found]


def examples(document):
    """Yields each command with the output shown for it."""
    for block in blocks(document):
        if block.startswith("$ "):
            parts = COMMAND.split(block)
            yield from zip(parts[1::2], parts[2::2])


def script(command, shown):
    """The command, then a NUL that leaves its status in $?."""
    if name := re.fullmatch(r"cat ([\w./-]+)", command):
        command = f"[ -e {name[1]} ] || printf %s {shlex.quote(shown)} >{name[1]}; {command}"
    return f"{command}\nstatus=$?; printf '\\0'; (exit $status)\n"


def matches(shown, printed):
    lines = shown.splitlines()
    parts = [r"(?:.*\n)*" if line.strip() == "..." else re.escape(line + "\n") for line in lines]
    return re.fullmatch("".join(parts), printed)


def main():
    session = list(examples(Path(sys.argv[1])))
    outputs = subprocess.run(
        ["bash", "-c", "".join(script(*example) for example in session)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout.split("\0")
    if len(outputs) != len(session) + 1:
        sys.exit(f"the shell stopped early: {outputs[-1]}")

    wrong = [
        f"$ {command}\n--- shown\n{shown}--- printed\n{printed}"
        for (command, shown), printed in zip(session, outputs)
        if not matches(shown, printed)
    ]
    if wrong:
        sys.exit("\n".join(wrong))
    print(f"{len(session)} commands agree")


if __name__ == "__main__":
    main()
