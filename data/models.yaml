# The models that Bullpen knows. `models` in config.yaml has the same form.
# Prices are US dollars for a million tokens. Tests compare Claude's with Claude Code's own, and the others with Pi's.
claude-opus-5-6: {
  name: Opus 5.6, aliases: [default, opus], color: "#8455d9", context: 1000000,
  input: 4, output: 20, cache_read: 0.2, cache_write_5m: 5, cache_write_1h: 8, fast_factor: 2 }
claude-opus-5-5: {
  name: Opus 5.5, color: "#a07be8", context: 1000000,
  input: 4, output: 20, cache_read: 0.2, cache_write_5m: 5, cache_write_1h: 8, fast_factor: 2 }
claude-opus-5: {
  name: Opus 5, color: "#6b3fb8", context: 1000000,
  input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10, fast_factor: 2 }
claude-opus-4-8: {
  name: Opus 4.8, color: "#b24bc8", context: 1000000,
  input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10, fast_factor: 2 }
claude-opus-4-7: {
  name: Opus 4.7, color: "#8f3aa3", context: 1000000,
  input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10, fast_factor: 6 }
claude-opus-4-6: {
  name: Opus 4.6, color: "#cb82dc", context: 200000,
  input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10, fast_factor: 6 }
claude-opus-4-5: {
  name: Opus 4.5, color: "#d9822b", context: 200000,
  input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10 }
claude-opus-4-1: {
  name: Opus 4.1, color: "#5d4682", context: 200000,
  input: 15, output: 75, cache_read: 1.5, cache_write_5m: 18.75, cache_write_1h: 30 }
claude-opus-4: {
  name: Opus 4, color: "#9d8bbd", context: 200000,
  input: 15, output: 75, cache_read: 1.5, cache_write_5m: 18.75, cache_write_1h: 30 }
claude-fable-5-2: {
  name: Fable 5.2, aliases: [fable], color: "#e0559c", context: 1000000,
  input: 8, output: 40, cache_read: 0.2, cache_write_5m: 10, cache_write_1h: 16, fast_factor: 2 }
claude-fable-5-1: {
  name: Fable 5.1, color: "#ee8bbd", context: 1000000,
  input: 10, output: 50, cache_read: 0.25, cache_write_5m: 12.5, cache_write_1h: 20 }
claude-fable-5: {
  name: Fable 5, color: "#b03a78", context: 1000000,
  input: 10, output: 50, cache_read: 1, cache_write_5m: 12.5, cache_write_1h: 20 }
claude-sonnet-5-6: {
  name: Sonnet 5.6, aliases: [sonnet], color: "#3584e4", context: 1000000,
  input: 2, output: 10, cache_read: 0.1, cache_write_5m: 2.5, cache_write_1h: 4 }
claude-sonnet-5-5: {
  name: Sonnet 5.5, color: "#74aef0", context: 1000000,
  input: 2, output: 10, cache_read: 0.1, cache_write_5m: 2.5, cache_write_1h: 4 }
claude-sonnet-5: {
  name: Sonnet 5, color: "#1f5fb0", context: 1000000,
  input: 2, output: 10, cache_read: 0.2, cache_write_5m: 2.5, cache_write_1h: 4 }
claude-sonnet-4-6: {
  name: Sonnet 4.6, color: "#1fb5c9", context: 200000,
  input: 3, output: 15, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6 }
claude-sonnet-4-5: {
  name: Sonnet 4.5, color: "#4f9bc4", context: 200000,
  input: 3, output: 15, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6 }
claude-sonnet-4: {
  name: Sonnet 4, color: "#35708f", context: 200000,
  input: 3, output: 15, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6 }
claude-3-7-sonnet: {
  name: Sonnet 3.7, color: "#7ba3b8", context: 200000,
  input: 3, output: 15, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6 }
claude-haiku-5-5: {
  name: Haiku 5.5, aliases: [haiku], color: "#2ec27e", context: 1000000,
  input: 0.1, output: 0.5, cache_read: 0.01, cache_write_5m: 0.125, cache_write_1h: 0.2, long_above: 100000, long_factor: 5 }
claude-haiku-4-5: {
  name: Haiku 4.5, color: "#84b82e", context: 200000,
  input: 1, output: 5, cache_read: 0.1, cache_write_5m: 1.25, cache_write_1h: 2 }
claude-3-5-haiku: {
  name: Haiku 3.5, color: "#5b8a5e", context: 200000,
  input: 0.8, output: 4, cache_read: 0.08, cache_write_5m: 1, cache_write_1h: 1.6 }
gpt-6.3-astra: {
  name: GPT-6.3 Astra, programs: [codex, pi], color: "#0d8a6a", context: 272000,
  input: 8, output: 40, cache_read: 0.4, cache_write_5m: 10, cache_write_1h: 10 }
gpt-6.2-astra: {
  name: GPT-6.2 Astra, programs: [codex, pi], color: "#2fa585", context: 272000,
  input: 8, output: 40, cache_read: 0.4, cache_write_5m: 10, cache_write_1h: 10 }
gpt-6.2-sol: {
  name: GPT-6.2 Sol, programs: [codex, pi], color: "#c08a12", context: 272000,
  input: 2, output: 10, cache_read: 0.1, cache_write_5m: 2.5, cache_write_1h: 2.5 }
gpt-6.1-sol: {
  name: GPT-6.1 Sol, programs: [codex, pi], color: "#d9a93f", context: 272000,
  input: 2, output: 10, cache_read: 0.1, cache_write_5m: 2.5, cache_write_1h: 2.5 }
gpt-6.1-terra: {
  name: GPT-6.1 Terra, programs: [codex, pi], color: "#a06a3c", context: 272000,
  input: 1, output: 5, cache_read: 0.05, cache_write_5m: 1.25, cache_write_1h: 1.25 }
gpt-6-astra: {
  name: GPT-6 Astra, programs: [], color: "#57bfa3", context: 272000,
  input: 10, output: 50, cache_read: 1, cache_write_5m: 12.5, cache_write_1h: 12.5 }
gpt-6-sol: {
  name: GPT-6 Sol, programs: [], color: "#e3c06e", context: 272000,
  input: 2, output: 10, cache_read: 0.2, cache_write_5m: 2.5, cache_write_1h: 2.5 }
gpt-6-luna: {
  name: GPT-6 Luna, programs: [codex, pi], color: "#7f8fb3", context: 272000,
  input: 0.1, output: 0.5, cache_read: 0.01, cache_write_5m: 0.125, cache_write_1h: 0.125 }
gpt-5.6-sol: {
  name: GPT-5.6 Sol, programs: [], color: "#9c7413", context: 272000,
  input: 4, output: 20, cache_read: 0.4, cache_write_5m: 5, cache_write_1h: 5 }
gpt-5.6-terra: {
  name: GPT-5.6 Terra, programs: [], color: "#7d5532", context: 272000,
  input: 2, output: 12, cache_read: 0.2, cache_write_5m: 2.5, cache_write_1h: 2.5 }
gpt-5.6-luna: {
  name: GPT-5.6 Luna, programs: [], color: "#5f6f94", context: 272000,
  input: 0.2, output: 1.2, cache_read: 0.02, cache_write_5m: 0.25, cache_write_1h: 0.25 }
gpt-5.5: {
  name: GPT-5.5, programs: [], color: "#14707a", context: 272000,
  input: 5, output: 30, cache_read: 0.5, cache_write_5m: 5, cache_write_1h: 5 }
gpt-5.4: {
  name: GPT-5.4, programs: [], color: "#3b939c", context: 272000,
  input: 2.5, output: 15, cache_read: 0.25, cache_write_5m: 2.5, cache_write_1h: 2.5 }
gpt-5.4-mini: {
  name: GPT-5.4 mini, programs: [], color: "#6cb7bf", context: 400000,
  input: 0.75, output: 4.5, cache_read: 0.075, cache_write_5m: 0.75, cache_write_1h: 0.75 }
gpt-5.3-codex: {
  name: GPT-5.3 Codex, programs: [], color: "#3d7a57", context: 400000,
  input: 1.75, output: 14, cache_read: 0.175, cache_write_5m: 1.75, cache_write_1h: 1.75 }
gpt-5.2: {
  name: GPT-5.2, programs: [], color: "#5e9674", context: 400000,
  input: 1.75, output: 14, cache_read: 0.175, cache_write_5m: 1.75, cache_write_1h: 1.75 }
gpt-5.2-codex: {
  name: GPT-5.2 Codex, programs: [], color: "#7fae91", context: 400000,
  input: 1.75, output: 14, cache_read: 0.175, cache_write_5m: 1.75, cache_write_1h: 1.75 }
gpt-5.1: {
  name: GPT-5.1, programs: [], color: "#56735f", context: 400000,
  input: 1.25, output: 10, cache_read: 0.125, cache_write_5m: 1.25, cache_write_1h: 1.25 }
gpt-5.1-codex: {
  name: GPT-5.1 Codex, programs: [], color: "#748f7c", context: 400000,
  input: 1.25, output: 10, cache_read: 0.125, cache_write_5m: 1.25, cache_write_1h: 1.25 }
gpt-5.1-codex-max: {
  name: GPT-5.1 Codex Max, programs: [], color: "#445c4b", context: 400000,
  input: 1.25, output: 10, cache_read: 0.125, cache_write_5m: 1.25, cache_write_1h: 1.25 }
gpt-5: {
  name: GPT-5, programs: [], color: "#6d7f6a", context: 400000,
  input: 1.25, output: 10, cache_read: 0.125, cache_write_5m: 1.25, cache_write_1h: 1.25 }
gpt-5-codex: {
  name: GPT-5 Codex, programs: [], color: "#8d9c89", context: 400000,
  input: 1.25, output: 10, cache_read: 0.125, cache_write_5m: 1.25, cache_write_1h: 1.25 }
gemini-3.8-flash: {
  name: Gemini 3.8 Flash, programs: [gemini], color: "#5c9ded", context: 1048576,
  input: 1.5, output: 7.5, cache_read: 0.15, cache_write_5m: 1.5, cache_write_1h: 1.5 }
gemini-3.5-flash-lite: {
  name: Gemini 3.5 Flash Lite, programs: [gemini], color: "#99c1f1", context: 1048576,
  input: 0.3, output: 2.5, cache_read: 0.03, cache_write_5m: 0.3, cache_write_1h: 0.3 }
gemini-3.1-pro-preview: {
  name: Gemini 3.1 Pro, aliases: [gemini-3.1-pro-preview-customtools], programs: [gemini], color: "#1a5fb4", context: 1048576,
  input: 2, output: 12, cache_read: 0.2, cache_write_5m: 2, cache_write_1h: 2 }
gemini-3-flash-preview: {
  name: Gemini 3 Flash, programs: [gemini], color: "#7aa7d9", context: 1048576,
  input: 0.5, output: 3, cache_read: 0.05, cache_write_5m: 0.5, cache_write_1h: 0.5 }
gemini-2.5-pro: {
  name: Gemini 2.5 Pro, programs: [gemini], color: "#34568b", context: 1048576,
  input: 1.25, output: 10, cache_read: 0.125, cache_write_5m: 1.25, cache_write_1h: 1.25 }
gemini-2.5-flash: {
  name: Gemini 2.5 Flash, programs: [], color: "#6a86b0", context: 1048576,
  input: 0.3, output: 2.5, cache_read: 0.03, cache_write_5m: 0.3, cache_write_1h: 0.3 }
