# Your agents. Bullpen reads this file each time you save it.
# An agent owns the sessions in its folder and below; the longest match wins.
# To start, remove the "# " before the lines of the example.

# agents:
#   - id: api
#     name: API
#     cwd: ~/code/api
#     program: claude              # claude, codex, pi, opencode, gemini, or one from config.yaml
#     role: dev                    # dev, lead, devops, web, design, docs, qa or product
#     room: dev-floor              # dev-floor, server-room, library or studio-b
#     instructions: Run the tests before each commit.
#     permissionMode: acceptEdits  # default, acceptEdits, plan, auto or dontAsk
#     account: ~/.claude           # or another that `bullpen setup` has run under

# specialists:                     # a room for any whose name and description suggest the wrong one
#   code-reviewer: library
