// Bullpen's extension for Pi. `bullpen setup` writes this file, and `bullpen uninstall` removes it.
//
// It reports its session to Bullpen's daemon, and shows what that answers. It decides nothing but which calls an
// agent has to ask about. With no daemon it only waits for the daemon's socket to appear.

import { type FSWatcher, existsSync, lstatSync, realpathSync, watch } from "node:fs";
import { type Socket, connect } from "node:net";
import { basename, dirname, join, relative, resolve, sep } from "node:path";

import type { ExtensionAPI, ExtensionContext, ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";

// Bullpen fills in these two when it writes the file. An agent is started with a copy of its own.
const SOCKET: string = "@SOCKET@";
const IS_FOR_AGENT: boolean = false;

const MODE_FLAG = "bullpen-mode";
const CONTROL_COMMAND = "bullpen-control";
// In a chat, the daemon knows the extension's own dialogs by these titles.
const APPROVAL = "bullpen-approval";
const GATE = "bullpen-gate";

// A first prompt waits this long for the daemon's tools, if a daemon is there.
const GREETING_MS = 250;
const READING_TOOLS = ["read", "grep", "find", "ls"];
const EDITING_TOOLS = ["edit", "write"];
const FOOTER_WIDGET = "pi-fancy-footer:widget";
const FOOTER_READY = "pi-fancy-footer:ready";
const COLORS = { plain: "dim", good: "success", warning: "warning", bad: "error" } as const;

type Tool = { name: string; description: string; inputSchema: Record<string, unknown> };
type Widget = { id: string; label: string; text: string; tone: keyof typeof COLORS };
type Verdict = { allowed: boolean; always?: boolean; reason?: string };
type Reply = { text: string; failed: boolean };
type Flow = { phases: string[]; done: number; total: number };
type Control = { expect?: string; mode?: string; model?: string; gate?: boolean };
type FromDaemon =
  | { type: "tools"; tools: Tool[] }
  | { type: "footer"; title: string; widgets: Widget[] }
  | { type: "message"; id: string; text: string }
  | { type: "interrupt" }
  | { type: "verdict"; id: string; verdict: Verdict }
  | ({ type: "reply"; id: string } & Reply);

/** The connection to whichever daemon runs. Nothing here keeps Pi from exiting. */
class Link {
  private socket: Socket | undefined;
  private watcher: FSWatcher | undefined;
  private isClosed = false;
  private readonly calls = new Map<string, (reply: Reply) => void>();

  constructor(
    private readonly onChange: (isConnected: boolean) => void,
    private readonly onMessage: (message: FromDaemon) => void,
  ) {}

  get isConnected(): boolean {
    return this.socket?.readyState === "open";
  }

  open(): void {
    if (this.isClosed || this.socket) return;
    // The watch comes first, so that a socket which appears during the try is not missed.
    let hasNews = false;
    this.awaitSocket(() => {
      hasNews = true;
      this.open();
    });
    const socket = connect(SOCKET).setEncoding("utf8").unref();
    this.socket = socket;
    let unfinished = "";
    socket.on("connect", () => {
      this.watcher?.close();
      hasNews = true;
      this.onChange(true);
    });
    socket.on("data", (chunk: string) => {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) this.take(JSON.parse(line) as FromDaemon);
    });
    socket.on("error", () => socket.destroy());
    socket.on("close", () => {
      this.socket = undefined;
      for (const finish of this.calls.values()) finish({ text: "Bullpen's daemon has gone.", failed: true });
      if (!this.isClosed) this.onChange(false);
      if (hasNews) this.open();
    });
  }

  close(): void {
    this.isClosed = true;
    this.watcher?.close();
    this.socket?.end();
  }

  send(message: object): void {
    if (this.isConnected) this.socket?.write(`${JSON.stringify(message)}\n`);
  }

  call(request: object, signal?: AbortSignal): Promise<Reply> {
    if (!this.isConnected) return Promise.resolve({ text: "Bullpen's daemon is not running.", failed: true });
    const id = crypto.randomUUID();
    this.send({ ...request, id });
    this.socket?.ref();
    return new Promise((done) => {
      const cancel = (): void => {
        this.send({ type: "closed", id });
        this.calls.get(id)?.({ text: "The call was cancelled.", failed: true });
      };
      signal?.addEventListener("abort", cancel);
      this.calls.set(id, (reply) => {
        signal?.removeEventListener("abort", cancel);
        this.calls.delete(id);
        if (this.calls.size === 0) this.socket?.unref();
        done(reply);
      });
    });
  }

  private take(message: FromDaemon): void {
    if (message.type === "reply") this.calls.get(message.id)?.(message);
    else if (!this.isClosed) this.onMessage(message);
  }

  /** Watches for the socket, or for the first folder above it that is missing. */
  private awaitSocket(onNews: () => void): void {
    this.watcher?.close();
    let awaited = SOCKET;
    while (!existsSync(dirname(awaited))) awaited = dirname(awaited);
    const names = [basename(awaited), basename(dirname(awaited))];
    try {
      this.watcher = watch(dirname(awaited), { persistent: false }, (_, name) => {
        if (names.includes(name ?? "")) onNews();
      }).on("error", () => this.watcher?.close());
    } catch {
      // With no watch to be had, the next turn tries again.
    }
  }
}

/** Shows the daemon's widgets in Pi's footer, or as pi-fancy-footer's if that is installed. */
class Footer {
  private widgets: Widget[] = [];
  private context: ExtensionContext | undefined;
  private isFancy = false;

  constructor(private readonly pi: ExtensionAPI) {
    pi.events.on(FOOTER_READY, (message) => {
      this.isFancy ||= (message as { protocol?: number } | undefined)?.protocol === 1;
      if (this.context) this.show(this.context, this.widgets);
    });
  }

  show(context: ExtensionContext, widgets: Widget[]): void {
    const gone = this.widgets.filter((old) => !widgets.some((widget) => widget.id === old.id));
    if (gone.length + widgets.length === 0) return;
    [this.context, this.widgets] = [context, widgets];
    for (const { id } of gone) this.pi.events.emit(FOOTER_WIDGET, { protocol: 1, type: "remove", id: `bullpen.${id}` });
    widgets.forEach(({ id, label, text, tone }, position) => {
      const [content, style] = [{ type: "text", text }, { textColor: COLORS[tone] }];
      const widget = { id: `bullpen.${id}`, label, content, style, layout: { row: 2, position, align: "left" } };
      this.pi.events.emit(FOOTER_WIDGET, { protocol: 1, type: "upsert", widget });
    });
    const { theme } = context.ui;
    const line = widgets.map(({ text, tone }) => theme.fg(COLORS[tone], text)).join(theme.fg("dim", " · "));
    context.ui.setStatus("bullpen", this.isFancy || line === "" ? undefined : line);
  }
}

/** Pi has no approvals of its own, so an agent's mode is enforced here. */
class Approvals {
  mode = "default";
  /** Those that wait in a terminal, by their ids. A new daemon is told of them again. */
  readonly open = new Map<string, { request: object; decide: (verdict: Verdict) => void }>();
  private readonly granted = new Set<string>();
  /** A terminal shows one dialog at a time. */
  private lastDialog: Promise<unknown> = Promise.resolve();

  constructor(private readonly link: Link) {}

  async check(event: ToolCallEvent, context: ExtensionContext): Promise<ToolCallEventResult | undefined> {
    const { toolName: tool } = event;
    const input = event.input as Record<string, unknown>;
    const isEdit = EDITING_TOOLS.includes(tool);
    if (this.mode === "bypassPermissions" || READING_TOOLS.includes(tool)) return undefined;
    if (this.mode === "plan") return { block: true, reason: "The user lets this agent only read." };
    if (this.mode === "acceptEdits" && isEdit && isPlainFileIn(context.cwd, String(input.path))) return undefined;
    const grant = JSON.stringify(isEdit ? ["edit", input.path] : [tool, input.command]);
    if (this.granted.has(grant)) return undefined;

    const request = { type: "ask", id: crypto.randomUUID(), time: Date.now(), tool, input };
    const asking = context.mode === "rpc" ? askInChat(request, context) : this.askInTerminal(request, context);
    const { allowed, always, reason } = await asking;
    if (always) this.granted.add(grant);
    return allowed ? undefined : { block: true, reason: `The user denied this. ${reason ?? ""}`.trim() };
  }

  /** The first answer wins: that of the dialog, or that from the inbox. */
  private askInTerminal(request: { id: string; tool: string; input: object }, context: ExtensionContext): Promise<Verdict> {
    const answered = new AbortController();
    const signal = AbortSignal.any([answered.signal, ...(context.signal ? [context.signal] : [])]);
    const verdict = new Promise<Verdict>((done) => {
      const decide = (given: Verdict): void => {
        if (!this.open.delete(request.id)) return;
        this.link.send({ type: "closed", id: request.id });
        answered.abort();
        done(given);
      };
      this.open.set(request.id, { request, decide });
      this.link.send(request);
      const text = JSON.stringify(request.input, undefined, 1).slice(2, -2);
      this.lastDialog = this.lastDialog.then(async () => {
        decide({ allowed: !signal.aborted && (await context.ui.confirm(`Allow ${request.tool}?`, text, { signal })) });
      });
    });
    return verdict;
  }
}

async function askInChat(request: object, context: ExtensionContext): Promise<Verdict> {
  const answer = await context.ui.input(APPROVAL, JSON.stringify(request), { signal: context.signal });
  return answer === undefined ? { allowed: false } : (JSON.parse(answer) as Verdict);
}

/** Whether an edit stays in the folder, through any links, and leaves alone what configures a program there. */
function isPlainFileIn(folder: string, path: string): boolean {
  // Pi gives these a meaning of its own.
  if (/^([~@]|file:)|[^\S ]/.test(path)) return false;
  try {
    const file = resolve(folder, path);
    let there = file;
    while (!lstatSync(there, { throwIfNoEntry: false })) there = dirname(there);
    const steps = relative(realpathSync(folder), join(realpathSync(there), relative(there, file))).split(sep);
    return !steps.some((step) => ["..", ".git", ".pi", ".agents", ".bullpen", ".claude", ".codex"].includes(step));
  } catch {
    return false;
  }
}

/** Puts the id of each of Bullpen's messages into the transcript, which is how the daemon knows that it has arrived. */
class Messages {
  private unread: { id: string; text: string }[] = [];
  /** In a chat, the id comes just before the prompt that it is for. */
  nextId: string | undefined;

  constructor(pi: ExtensionAPI) {
    pi.on("input", ({ text, source }) => {
      if (this.nextId !== undefined && source === "rpc") this.expect(this.nextId, text);
      this.nextId = undefined;
    });
    pi.on("message_end", ({ message }) => {
      if (message.role !== "user") return undefined;
      const parts = typeof message.content === "string" ? [] : message.content;
      const text = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
      // A skill or a template has become other words by now.
      const own = this.unread.find((one) => one.text === text) ?? this.unread.find((one) => one.text.startsWith("/"));
      this.unread = this.unread.filter((one) => one !== own);
      return own && { message: Object.assign({ bullpenId: own.id }, message) };
    });
    pi.on("agent_settled", ({ aborted }) => {
      if (aborted) this.unread = [];
    });
  }

  expect(id: string, text: string): void {
    this.unread.push({ id, text });
  }
}

/** The ids and the counts of a Taskflow run's own phases. What a phase was told, and what it has said, stay here. */
function flowOf(result: unknown): Flow | undefined {
  type State = { def?: { phases?: { id: string }[] }; phases?: Record<string, { status?: string }> };
  const state = (result as { details?: { state?: State } } | undefined)?.details?.state;
  const ids = state?.def?.phases?.map((phase) => phase.id) ?? Object.keys(state?.phases ?? {});
  const those = (...statuses: string[]): string[] => ids.filter((id) => statuses.includes(state?.phases?.[id]?.status ?? ""));
  return state && { phases: those("running"), done: those("done", "skipped").length, total: ids.length };
}

class Session {
  private readonly link = new Link(
    (isConnected) => this.follow(isConnected),
    (message) => this.take(message),
  );
  private readonly approvals = IS_FOR_AGENT ? new Approvals(this.link) : undefined;
  private readonly footer: Footer;
  private readonly messages: Messages;
  private readonly tools = new Set<string>();
  private context: ExtensionContext | undefined;
  private greet: (() => void) | undefined;
  private state = { isBusy: false, dialog: undefined as string | undefined, since: Date.now() };
  private flow: Flow | undefined;
  private isGated = false;

  constructor(private readonly pi: ExtensionAPI) {
    this.footer = new Footer(pi);
    this.messages = new Messages(pi);
    pi.on("session_start", (_, context) => this.start(context));
    pi.on("session_shutdown", (_, context) => {
      this.footer.show(context, []);
      this.link.close();
    });
    pi.on("agent_start", () => {
      this.link.open();
      this.change({ isBusy: true });
    });
    pi.on("agent_settled", () => this.change({ isBusy: false }));
    pi.on("ui_prompt_start", ({ title }) => this.change({ dialog: title ?? "" }));
    pi.on("ui_prompt_end", () => this.change({ dialog: undefined }));
    pi.on("model_select", () => this.report());
    pi.on("turn_start", async (_, context) => {
      if (this.isGated) await context.ui.input(GATE, "", { signal: context.signal });
    });
    pi.on("tool_call", (event, context) => this.check(event, context));
    pi.on("tool_execution_update", ({ toolName, partialResult }) => this.followFlow(toolName, partialResult));
    pi.on("tool_execution_end", ({ toolName }) => this.followFlow(toolName, undefined));
  }

  async control({ expect, mode, model, gate }: Control, context: ExtensionContext): Promise<void> {
    this.messages.nextId = expect ?? this.messages.nextId;
    this.isGated = gate ?? this.isGated;
    if (this.approvals && mode !== undefined) this.approvals.mode = mode;
    if (model === undefined) return;
    const found = context.modelRegistry.getAvailable().find(({ id, provider }) => [id, `${provider}/${id}`].includes(model));
    if (!found || !(await this.pi.setModel(found))) throw new Error(`it has no model ${model} that it is logged in for`);
  }

  private async start(context: ExtensionContext): Promise<void> {
    this.context = context;
    if (this.approvals) this.approvals.mode = String(this.pi.getFlag(MODE_FLAG));
    await new Promise<void>((done) => {
      const patience = setTimeout(done, GREETING_MS);
      this.greet = () => {
        clearTimeout(patience);
        done();
      };
      this.link.open();
    });
  }

  private follow(isConnected: boolean): void {
    if (isConnected) {
      this.report();
      for (const { request } of this.approvals?.open.values() ?? []) this.link.send(request);
    } else {
      this.greet?.();
      if (this.context) this.footer.show(this.context, []);
    }
  }

  private change(change: Partial<Session["state"]>): void {
    this.state = { ...this.state, ...change, since: Date.now() };
    this.report();
  }

  private report(): void {
    if (!this.context || !this.link.isConnected) return;
    const { cwd, mode, model, sessionManager } = this.context;
    const who = { session: sessionManager.getSessionId(), cwd, hasTerminal: mode === "tui", isAgent: IS_FOR_AGENT };
    const how = { model: model?.id, mode: this.approvals?.mode, flow: this.flow, isAsking: Boolean(this.approvals?.open.size) };
    this.link.send({ type: "state", ...who, ...how, ...this.state });
  }

  private take(message: FromDaemon): void {
    if (!this.context) return;
    if (message.type === "tools") {
      this.offer(message.tools);
      this.greet?.();
    } else if (message.type === "footer") {
      this.footer.show(this.context, message.widgets);
      this.context.ui.setTitle(message.title);
    } else if (message.type === "message") {
      this.messages.expect(message.id, message.text);
      this.pi.sendUserMessage(message.text, { deliverAs: "steer" });
    } else if (message.type === "interrupt") {
      this.context.abort();
    } else if (message.type === "verdict") {
      this.approvals?.open.get(message.id)?.decide(message.verdict);
    }
  }

  /** Without a daemon these would only fail, so Pi gets them from the first one. */
  private offer(tools: Tool[]): void {
    if (this.tools.size > 0) return;
    const typed = { work: "set INTENT, validate, clear", "openspec-focus": "set CHANGE TASK, replace CHANGE TASK, clear" };
    for (const [name, forms] of Object.entries(typed)) {
      this.pi.registerCommand(name, {
        description: `status, ${forms}`,
        handler: async (words, context) => {
          const { text, failed } = await this.link.call({ type: "command", name, words });
          context.ui.notify(text, failed ? "error" : "info");
        },
      });
    }
    for (const { name, description, inputSchema: parameters } of tools) {
      this.tools.add(name);
      const execute = async (_: string, input: unknown, signal: AbortSignal | undefined) => {
        const { text, failed } = await this.link.call({ type: "tool", tool: name, input }, signal);
        if (failed) throw new Error(text);
        return { content: [{ type: "text" as const, text }], details: undefined };
      };
      this.pi.registerTool({ name, label: name, description, parameters, execute });
    }
  }

  private async check(event: ToolCallEvent, context: ExtensionContext): Promise<ToolCallEventResult | undefined> {
    const refusal = this.tools.has(event.toolName) ? undefined : await this.approvals?.check(event, context);
    const { action, args } = event.input as { action?: string; args?: { change?: unknown; task?: unknown } };
    const isRun = event.toolName === "taskflow" && (action ?? "run") === "run";
    if (refusal || !isRun || !args?.change || !args.task || !this.link.isConnected) return refusal;
    const input = { action: "set", change: String(args.change), task: String(args.task) };
    const { text, failed } = await this.link.call({ type: "tool", tool: "openspec_focus", input }, context.signal);
    return failed ? { block: true, reason: text } : undefined;
  }

  private followFlow(tool: string, result: unknown): void {
    if (tool !== "taskflow") return;
    const flow = flowOf(result);
    if (JSON.stringify(flow) === JSON.stringify(this.flow)) return;
    this.flow = flow;
    this.report();
  }
}

export default function bullpen(pi: ExtensionAPI): void {
  // An agent has both copies if the user has run `bullpen setup`.
  if (!IS_FOR_AGENT && process.argv.includes(`--${MODE_FLAG}`)) return;
  const session = new Session(pi);
  if (!IS_FOR_AGENT) return;
  // Pi refuses a flag that it does not know, so an agent never runs without its approvals.
  pi.registerFlag(MODE_FLAG, { type: "string", description: "The permission mode of Bullpen's agent" });
  pi.registerCommand(CONTROL_COMMAND, {
    description: "For Bullpen's daemon",
    handler: async (words, context) => {
      if (context.mode === "rpc") await session.control(JSON.parse(words) as Control, context);
    },
  });
}
