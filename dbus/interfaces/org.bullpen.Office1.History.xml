<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    `session` is a whole id.

    A call that needs an index brings it up to date first. The first time, that can outlast a call's
    time-out: GetProgress shows how far it is, and the call may be repeated.
  -->
  <interface name="org.bullpen.Office1.History">
    <!--
      The latest messages, oldest first, and the cursor for those before them (0 at the start).
      Options: run (s, one of the session's runs), before (t) and limit (u, 50 unless given, 1,000
      at most). A page goes past the limit to keep a call with its result. A session with no
      transcript has no messages.

      Each message has Cursor (t), TimeUSec (t), Role (user, assistant or system), Kind (text,
      thinking, tool, error or notice; show any other as a notice), Text (s), Run (s) and Clipped
      (b). A tool has Call, Tool, Summary, Input, Result and Status (s), and DurationMSec (t). Id
      (s) is that of the Delivery that it came as, or of the reply that it is a part of.

      A tool's CallKind (s) says what its Detail (s) is: for command the command, for edit a unified
      diff, for plan Markdown, for question the questions, for checklist a line for each item that
      starts with "[ ] ", "[>] " or "[x] ", and for other the arguments. The kinds read, search and
      fetch have none. File (s) is what it reads or edits, and Answer (s) is the user's choices or
      their reason for a denial. DurationMSec leaves out any wait for permission.
    -->
    <method name="GetTranscript">
      <annotation name="org.bullpen.Proxy" value="get_transcript Message"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="messages" type="aa{sv}" direction="out"/>
      <arg name="before" type="t" direction="out"/>
    </method>

    <!--
      The cursor before which a page ends about `count` messages after the cursor `from`, or 0 if the
      conversation ends sooner. Option run (s), as for GetTranscript.
    -->
    <method name="FindLaterCursor">
      <annotation name="org.bullpen.Proxy" value="later_cursor"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="from" type="t" direction="in"/>
      <arg name="count" type="u" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="cursor" type="t" direction="out"/>
    </method>

    <!--
      The latest calls of a session and its runs, oldest first: Id, Run, Tool, Summary, Status
      (running, waiting, ok, failed, denied or interrupted), TimeUSec, EndedUSec and DurationMSec (t).
      Options: run (s, only that one's) and limit (u, 200 unless given, 10,000 at most).
    -->
    <method name="ListToolCalls">
      <annotation name="org.bullpen.Proxy" value="tool_calls ToolCall"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="calls" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The files that a session and its runs edited, latest first: Path (s), Edits, Added and Removed
      (u), and TimeUSec (t). Option run (s): only that one's.
    -->
    <method name="ListChangedFiles">
      <annotation name="org.bullpen.Proxy" value="changed_files ChangedFile"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="files" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The prompts and replies that have all the words, best first. No word is an operator, and the
      last may be the start of a word. Each has Session, Run, Title, Cwd, Role and Snippet (s),
      TimeUSec (t), and Before (t), the cursor of the page that ends with it. Option limit (u, 20
      unless given, 1,000 at most).
    -->
    <method name="Search">
      <annotation name="org.bullpen.Proxy" value="search Hit"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="words" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="hits" type="aa{sv}" direction="out"/>
    </method>

    <!-- Erases the words of conversations that are not open, and keeps their token counts. Each query is as for FindSession.
         `transcripts` are the files that Claude Code itself still has, which are hidden and not deleted. -->
    <method name="Forget">
      <annotation name="org.bullpen.Proxy" value="forget"/>
      <arg name="queries" type="as" direction="in"/>
      <arg name="sessions" type="as" direction="out"/>
      <arg name="transcripts" type="as" direction="out"/>
    </method>

    <!--
      Sums, grouped `by` any of day, project, model, program and session. Days are in order, and other rows
      are by cost. Each has those of Day, Project, Model, Program and Session (s) that it is grouped by,
      Label and Color (s), Input, Output, CacheRead, CacheWrite, UnpricedTokens and Replies (t), and
      CostUSD (d). Options (s): since and until (each a day, or an RFC 3339 time whose quarter of an hour counts
      whole; both are included), time_zone (an IANA name, else
      the daemon's), session and run. It waits for the usage index only.
    -->
    <method name="GetUsage">
      <annotation name="org.bullpen.Proxy" value="usage Usage Usage"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="by" type="as" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="totals" type="a{sv}" direction="out"/>
      <arg name="rows" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The model table: Id, Name and Color (s), Aliases and Programs (as), ContextSize (t), and in US dollars for
      a million tokens Input, Output, CacheRead, CacheWrite5m and CacheWrite1h (d).
    -->
    <method name="ListModels">
      <annotation name="org.bullpen.Proxy" value="models Model"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="models" type="aa{sv}" direction="out"/>
    </method>

    <!-- `index` is usage or text. DoneBytes and TotalBytes (t) are both 0 when it has no work. -->
    <method name="GetProgress">
      <annotation name="org.bullpen.Proxy" value="get_progress Progress"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="index" type="s" direction="in"/>
      <arg name="progress" type="a{sv}" direction="out"/>
    </method>

    <!--
      The transcript of this session, or of one of its runs, has changed and been indexed. An empty
      id stands for any number of past conversations that were read for the first time.
    -->
    <signal name="TranscriptChanged">
      <arg name="session" type="s"/>
    </signal>
  </interface>
</node>
