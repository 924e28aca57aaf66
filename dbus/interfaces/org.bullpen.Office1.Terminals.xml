<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    A terminal is given by its name, its agent, or at least 8 characters of its id. An agent gets
    NotAllowed for input to its own terminal, the user's shell, and another agent's.
  -->
  <interface name="org.bullpen.Office1.Terminals">
    <!--
      Oldest first, each with the properties of org.bullpen.Office1.Terminal. Option: all (b) adds
      the 200 that closed last.
    -->
    <method name="List">
      <annotation name="org.bullpen.Proxy" value="terminals Terminal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="terminals" type="aa{sv}" direction="out"/>
    </method>

    <method name="Find">
      <annotation name="org.bullpen.Proxy" value="find_terminal Terminal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="terminal" type="a{sv}" direction="out"/>
    </method>

    <!--
      Runs a command line. Options: cwd (s, the home folder unless given) and worker (b). This and
      the next two also take columns and rows (u; 120 and 30 unless given), and environment (aay,
      each NAME=VALUE; the daemon's unless given). A worker gets NotAllowed.
    -->
    <method name="Start">
      <annotation name="org.bullpen.Proxy" value="start_terminal Terminal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="name" type="s" direction="in"/>
      <arg name="command" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="terminal" type="a{sv}" direction="out"/>
    </method>

    <!--
      The program is shell, or one with the ability terminal. Option for claude: specialist (s). This and OpenFor are the
      user's alone.
    -->
    <method name="Open">
      <annotation name="org.bullpen.Proxy" value="open_terminal Terminal"/>
      <arg name="program" type="s" direction="in"/>
      <arg name="folder" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="terminal" type="a{sv}" direction="out"/>
    </method>

    <!--
      The own interface of an agent's or a session's program, in place of its chat. The conversation is continue,
      pick or new. With continue, it returns the terminal that is open already, if there is one.
      Busy while the chat is at work, or another terminal has the conversation.
    -->
    <method name="OpenFor">
      <annotation name="org.bullpen.Proxy" value="open_for Terminal"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="conversation" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="terminal" type="a{sv}" direction="out"/>
    </method>

    <!-- Returns once its program has ended. -->
    <method name="Close">
      <annotation name="org.bullpen.Proxy" value="close_terminal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
    </method>

    <!-- Closes each terminal from Start that the caller may close. -->
    <method name="CloseCommands">
      <annotation name="org.bullpen.Proxy" value="close_commands"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
    </method>

    <!-- Input as it is, 1 MiB at most. The program gets all of it or none. -->
    <method name="Write">
      <annotation name="org.bullpen.Proxy" value="write_terminal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="bytes" type="ay" direction="in"/>
    </method>

    <!-- Several lines go as a paste, if the program has asked for bracketed paste. -->
    <method name="SendText">
      <annotation name="org.bullpen.Proxy" value="send_text"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="text" type="s" direction="in"/>
    </method>

    <!-- Spelt as the program's cursor and keyboard modes want it. -->
    <method name="SendKey">
      <annotation name="org.bullpen.Proxy" value="send_key"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="key" type="s" direction="in"/>
    </method>

    <method name="ListKeys">
      <annotation name="org.bullpen.Proxy" value="keys"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="keys" type="as" direction="out"/>
    </method>

    <!-- 10 to 1,000 columns, and 2 to 500 rows. -->
    <method name="Resize">
      <annotation name="org.bullpen.Proxy" value="resize_terminal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="columns" type="u" direction="in"/>
      <arg name="rows" type="u" direction="in"/>
    </method>

    <!--
      For a terminal emulator, on the private socket. It waits until there is Text (s) after the
      cursor, and gives the Cursor (t) for the next call. Text holds no query. For a cursor of 0, or
      one that has fallen behind, IsReplay (b) is set, and Text draws everything on a blank terminal
      of Columns and Rows (u). IsLast (b) says that the program has ended, with ExitCode (i). Option: scrollback (b,
      true unless given) for replays.
    -->
    <method name="Read">
      <annotation name="org.bullpen.Proxy" value="read_output Output"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="cursor" type="t" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="output" type="a{sv}" direction="out"/>
    </method>

    <!--
      Text and Title (s); CursorRow and CursorColumn (from 0), ScrollbackLines and ScrolledLines
      (u); CursorVisible, AlternateScreen, Found and TimedOut (b). To wait first, give until (s:
      stable, exit, or rest for an agent's turn) or text (s, a regular expression), and timeout_usec
      (t). Any wait ends with the program, and on the session bus after 20 seconds. For another
      part, give scroll (s: up, down, top or bottom) or scrollback (b: all of it).
    -->
    <method name="GetScreen">
      <annotation name="org.bullpen.Proxy" value="screen Screen Terminal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="screen" type="a{sv}" direction="out"/>
      <arg name="terminal" type="a{sv}" direction="out"/>
    </method>

    <!-- What the session in it said after its last prompt or tool call. -->
    <method name="GetReply">
      <annotation name="org.bullpen.Proxy" value="last_reply"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="text" type="s" direction="out"/>
    </method>

    <!--
      The 500 latest changes in its folder since it started: Path and Kind (s: created, changed or
      deleted) and TimeUSec (t). With the digest of an earlier reply in place of 0, on the private
      socket, it waits until they differ or the program has ended.
    -->
    <method name="ListFolderChanges">
      <annotation name="org.bullpen.Proxy" value="folder_changes FolderChange"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="terminal" type="s" direction="in"/>
      <arg name="known" type="t" direction="in"/>
      <arg name="changes" type="aa{sv}" direction="out"/>
      <arg name="digest" type="t" direction="out"/>
    </method>
  </interface>
</node>
