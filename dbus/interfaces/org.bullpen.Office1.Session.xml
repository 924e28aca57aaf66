<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    One live session, at /org/bullpen/Office1/session/ID. In ID, each byte other than
    a letter or digit is _ and two hex digits. State becomes "ended" just before the object goes.

    An empty string or a zero means none, or not known. Times count microseconds from the epoch.
  -->
  <interface name="org.bullpen.Office1.Session">
    <property name="Id" type="s" access="read"/>
    <!-- Its agent's name, the name that the user gave it, or its folder's; numbered if need be. -->
    <property name="Name" type="s" access="read"/>
    <!-- An opaque key for who is drawn. Unique among live sessions, and the same after /clear. -->
    <property name="Persona" type="s" access="read"/>
    <!-- thinking, working, waiting, error, idle or ended. Show any other as unknown. -->
    <property name="State" type="s" access="read"/>
    <!-- The tool call that runs or waits, such as "Bash: npm test"; the retry; the error; or the shells of an idle session. -->
    <property name="Activity" type="s" access="read"/>
    <!-- One line on what it waits for. Never empty while State is waiting. -->
    <property name="WaitingFor" type="s" access="read"/>
    <!-- permission, question, plan or dialog. Treat any other as dialog. -->
    <property name="WaitingKind" type="s" access="read"/>
    <!-- The summaries of the tool calls that the wait may be for. Parallel calls can make it several. -->
    <property name="WaitingCalls" type="as" access="read"/>
    <property name="Title" type="s" access="read"/>
    <!-- The user gave it a name in its program. -->
    <property name="Named" type="b" access="read"/>
    <!-- The latest prompt, on one line. -->
    <property name="Prompt" type="s" access="read"/>
    <!-- The program that runs it, by its name in Manager.ListPrograms. -->
    <property name="Program" type="s" access="read"/>
    <!-- What Bullpen can do with a session of that program, as in Manager.ListPrograms. -->
    <property name="Abilities" type="as" access="read"/>
    <!-- The id of the mode that it last reported. Empty until it has reported one. -->
    <property name="PermissionMode" type="s" access="read"/>
    <!-- That mode's name, for people. -->
    <property name="ModeName" type="s" access="read"/>
    <property name="Cwd" type="s" access="read"/>
    <property name="Model" type="s" access="read"/>
    <property name="Pid" type="u" access="read"/>
    <property name="StartedUSec" type="t" access="read"/>
    <!-- When the present state began. -->
    <property name="SinceUSec" type="t" access="read"/>
    <!-- When it last changed its state, other than by ending. -->
    <property name="ActiveUSec" type="t" access="read"/>
    <!-- Who runs it: terminal, bullpen, script, worker or specialist. Empty if only hooks have shown it. -->
    <property name="Host" type="s" access="read"/>
    <!-- A sentence on why it is in this state. -->
    <property name="Reason" type="s" access="read"/>
    <!-- The Id of the agent who owns its folder. A freelancer has none. -->
    <property name="Agent" type="s" access="read"/>
    <!-- Where it began, which decides whose it is. Cwd follows it from there. -->
    <property name="Folder" type="s" access="read"/>
    <!-- It is a background session. -->
    <property name="Background" type="b" access="read"/>
    <!-- The session that was moved to the background, and goes on as this one. -->
    <property name="Continues" type="s" access="read"/>
    <!-- The session whose teammate it is. -->
    <property name="Lead" type="s" access="read"/>
    <!-- The folder of the account that it runs with. -->
    <property name="Account" type="s" access="read"/>
    <property name="Branch" type="s" access="read"/>
    <!-- The skill that this turn uses, whether called or typed. -->
    <property name="Skill" type="s" access="read"/>
    <!-- The size of the latest prompt, and the most that the model takes. -->
    <property name="ContextTokens" type="t" access="read"/>
    <property name="ContextSize" type="t" access="read"/>
    <!-- Of every kind, with those of its runs. -->
    <property name="Tokens" type="t" access="read"/>
    <!-- Of the tokens that have a price. -->
    <property name="CostUSD" type="d" access="read"/>
    <!-- Tokens of models that the model table lacks. -->
    <property name="UnpricedTokens" type="t" access="read"/>
    <!-- The next five never hold an argument, a path or an agent's words. docs/states.md lists their values. -->
    <property name="Phase" type="s" access="read"/>
    <property name="Step" type="s" access="read"/>
    <property name="Cue" type="s" access="read"/>
    <property name="Shells" type="u" access="read"/>
    <property name="Subagents" type="u" access="read"/>
    <!-- The Root of its project. -->
    <property name="Project" type="s" access="read"/>
    <!-- The main working tree of its folder's repository, which worktrees share. Outside any, its folder. -->
    <property name="Repository" type="s" access="read"/>
    <!-- Its focused OpenSpec task, and how many tasks of that change are done. -->
    <property name="FocusChange" type="s" access="read"/>
    <property name="FocusTask" type="s" access="read"/>
    <property name="FocusLabel" type="s" access="read"/>
    <!-- open, done or gone; empty while its project's files are not known. -->
    <property name="FocusState" type="s" access="read"/>
    <property name="FocusDone" type="u" access="read"/>
    <property name="FocusTotal" type="u" access="read"/>
    <!-- The condition of Claude Code's /goal, or "Goal" where only the state is read. -->
    <property name="Goal" type="s" access="read"/>
    <property name="GoalMet" type="b" access="read"/>
    <!-- active, met, failed, cleared, paused, blocked, limited or waiting. A goal that is over stays until the next turn. -->
    <property name="GoalState" type="s" access="read"/>
    <!-- How many turns the goal has judged. -->
    <property name="GoalTurns" type="u" access="read"/>
    <property name="Work" type="s" access="read"/>
    <property name="WorkAwaitsValidation" type="b" access="read"/>
    <!-- Whether the status line has reported. Until then the figures below are zero. -->
    <property name="HasReported" type="b" access="read"/>
    <!-- Claude Code's own cost and rate limits, as it last told `bullpen statusline`. -->
    <property name="ReportedCostUSD" type="d" access="read"/>
    <property name="FiveHourPercent" type="d" access="read"/>
    <property name="FiveHourResetUSec" type="t" access="read"/>
    <property name="SevenDayPercent" type="d" access="read"/>
    <property name="SevenDayResetUSec" type="t" access="read"/>
    <!-- request, error, interrupted or done. Empty if it needs nothing, or is snoozed. -->
    <property name="Attention" type="s" access="read"/>
    <!-- One of more than 2,000 bytes lacks its middle. -->
    <property name="LastReply" type="s" access="read"/>
    <!-- When the turn that is under way began. -->
    <property name="TurnSinceUSec" type="t" access="read"/>
    <!-- When the limit that has stopped it resets. -->
    <property name="LimitedUntilUSec" type="t" access="read"/>
    <!-- For one that the daemon does not run: one line on the budget that it has gone past. -->
    <property name="OverBudget" type="s" access="read"/>
  </interface>
</node>
