<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1, beside org.freedesktop.DBus.ObjectManager.

    Dictionaries in replies may gain keys: skip those that you do not know. An unknown key in
    `options` is refused. Errors are org.bullpen.Office1.Error.NoSuchSession, .NoSuchAgent,
    .NoSuchRun, .NoSuchRequest, .NoSuchDelivery, .NoSuchTerminal, .Ambiguous, .AlreadyAnswered,
    .NotAllowed, .NotTrusted, .Busy, .Conflict, .InvalidArgument, .Failed, and .Stopping for a wait that the next
    daemon can take up.
  -->
  <interface name="org.bullpen.Office1.Manager">
    <!--
      Pid (u), Version (s), HttpPort (u, 0 with no TCP), ClaudeDir, ConfigDir and HomeDir (s), and the
      live input skipped since the start: UnknownFields, UnknownLines and BrokenLines (t), with
      UnknownNames (as). For the text index: IndexedFiles, IndexedUnknownLines, IndexedBrokenLines (t).
      EnvironmentFault (s) says why the file `environment` sets nothing, if it has a mistake.
      Supervisor (s) is systemd-user, systemd-system, launchd or empty. HasHooks (b) says whether the
      plugin is installed, and LongTurnUSec (t) is long_turn_minutes. Accounts (as) has the folder of each
      account that is observed, of which ClaudeDir is the default.
    -->
    <method name="GetStatus">
      <annotation name="org.bullpen.Proxy" value="status Status"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="status" type="a{sv}" direction="out"/>
    </method>

    <!--
      The programs that can run a session, the default one first. Each has Name, Title, Mark and Color (s), Installed (b),
      Parts (as, for SetUp), Abilities (as: chat, terminal, prompts, messages, usage, specialists or accounts), and
      Modes (s, a JSON list with id, name, effect and is_unlisted).
    -->
    <method name="ListPrograms">
      <annotation name="org.bullpen.Proxy" value="programs Program"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="programs" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The live sessions, oldest first, each with the properties of org.bullpen.Office1.Session.
      Options: all (b: past conversations follow them, latest first; it waits for the text index),
      limit (u, of past ones; 1,000 unless given, 100,000 at most), folder (s: only those that began
      in exactly this one) and agent (s, a whole id).
    -->
    <method name="ListSessions">
      <annotation name="org.bullpen.Proxy" value="sessions Session"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="sessions" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Every object at one moment, as a JSON object of lists: sessions, agents, runs, problems, requests, deliveries,
      terminals, tasks, projects, attention, limits and reviews, and is_private. Each property's name is in snake
      case. It is many times quicker than GetManagedObjects, and no signals follow it. Option: brief (b), which
      leaves the last replies empty, since they are most of its size.
    -->
    <method name="GetSnapshot">
      <annotation name="org.bullpen.Proxy" value="get_snapshot"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="json" type="s" direction="out"/>
    </method>

    <!-- One session, by its id, its name, its agent or a unique start of its id. Live ones come first. -->
    <method name="FindSession">
      <annotation name="org.bullpen.Proxy" value="find_session Session"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="session" type="a{sv}" direction="out"/>
    </method>

    <!--
      The observations behind a session's present state, oldest first: TimeUSec (t), Source
      (registry, transcript, hook or process) and Text (s). For a session that has ended they are
      its last events, from the source history. `session` is a whole id.
    -->
    <method name="Explain">
      <annotation name="org.bullpen.Proxy" value="explain Observation"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="observations" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The latest events, oldest first, each as in the Event signal. Options: limit (u, 50 unless
      given, 10,000 at most), before (t, an event's Id, for paging) and session (s, a whole id).
    -->
    <method name="ListEvents">
      <annotation name="org.bullpen.Proxy" value="events Event"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="events" type="aa{sv}" direction="out"/>
    </method>

    <!-- Installs a part for the account with this folder, which has to be among the Accounts of GetStatus, or for
         the program with this name. `part` is statusline, or one of the program's Parts.
         `words` are the absolute path of `bullpen` and any arguments of the status line.
         With no words, the part is removed. -->
    <method name="SetUp">
      <annotation name="org.bullpen.Proxy" value="set_up"/>
      <arg name="account" type="s" direction="in"/>
      <arg name="part" type="s" direction="in"/>
      <arg name="words" type="as" direction="in"/>
      <arg name="path" type="s" direction="out"/>
      <arg name="changed" type="b" direction="out"/>
    </method>

    <!-- Writes the Claude Code plugin for the default account. `program` is the absolute path of `bullpen`. -->
    <method name="InstallHooks">
      <annotation name="org.bullpen.Proxy" value="install_hooks"/>
      <arg name="program" type="s" direction="in"/>
      <arg name="folder" type="s" direction="out"/>
      <arg name="changed" type="b" direction="out"/>
    </method>

    <method name="UninstallHooks">
      <annotation name="org.bullpen.Proxy" value="uninstall_hooks"/>
      <arg name="folder" type="s" direction="out"/>
      <arg name="changed" type="b" direction="out"/>
    </method>

    <!--
      The checks of `bullpen doctor` that depend on the daemon's environment. Each has Name, Outcome
      (ok, failed or note), Detail and Fix (s). It takes a few seconds.
    -->
    <method name="Diagnose">
      <annotation name="org.bullpen.Proxy" value="diagnose Check"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="checks" type="aa{sv}" direction="out"/>
    </method>

    <!-- Waits, Errors, Finished and Details (b). -->
    <method name="GetNotifications">
      <annotation name="org.bullpen.Proxy" value="switches Switches"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="switches" type="a{sv}" direction="out"/>
    </method>

    <!-- waits, errors, finished or details. With details off there is a Privacy object. -->
    <method name="SetNotification">
      <annotation name="org.bullpen.Proxy" value="set_switch"/>
      <arg name="kind" type="s" direction="in"/>
      <arg name="on" type="b" direction="in"/>
    </method>

    <!--
      Only on the private socket. Says what the user is looking at, until the next call or the end
      of the connection. Options: session (s) or sessions (as), which then get no notification, and inbox (b).
      Either lets a background subagent's request wait. For two minutes after a call with present (b), which
      either implies, the user counts as being at this client, and sees those sessions' replies.
    -->
    <method name="Attend">
      <annotation name="org.bullpen.Proxy" value="attend"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!--
      The daemon ends its agents and terminals, replies, sends Stopping and exits. While an agent is
      at work, or a shell or a command runs, it refuses with Busy. Options: force (b) ends them
      anyway, and keep_agents (b) leaves them all to the next daemon. Without keep_agents, hooks and
      reconnecting clients leave the daemon alone until the user starts it.
    -->
    <method name="Stop">
      <annotation name="org.bullpen.Proxy" value="stop"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!-- A hook as Claude Code sent it. `payload` is its JSON, or empty when that is over 16 MiB. -->
    <signal name="Hook">
      <arg name="event" type="s"/>
      <arg name="session_id" type="s"/>
      <arg name="payload" type="s"/>
    </signal>

    <!--
      A new line of the history: Id (t), TimeUSec (t), Session (s), Name (s), State (s), and
      Kind (s) with its Detail (s). A "state" event has the activity or the reason for the wait,
      a "hook" event has the hook's name, and a "run" event tells of the start or the end of the
      run whose id is in Run (s). Skip other kinds.
    -->
    <signal name="Event">
      <arg name="event" type="a{sv}"/>
    </signal>

    <!-- The daemon stops on purpose. Do not start it again unless the user asks. -->
    <signal name="Stopping"/>
  </interface>
</node>
