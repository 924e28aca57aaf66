# The models that Bullpen knows. `models` in config.yaml has the same form.
# Prices are US dollars for a million tokens. A test compares each with Claude Code's own.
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
