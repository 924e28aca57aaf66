<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    An agent is named by its id, its name, or a unique start of its id. A change is on disk before
    the reply.
  -->
  <interface name="org.bullpen.Office1.Team">
    <!-- The starred first, each with the properties of org.bullpen.Office1.Agent. -->
    <method name="ListAgents">
      <annotation name="org.bullpen.Proxy" value="agents Agent"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="agents" type="aa{sv}" direction="out"/>
    </method>

    <method name="FindAgent">
      <annotation name="org.bullpen.Proxy" value="find_agent Agent"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!--
      It owns exactly `folder`, which is absolute or starts with ~. Options: role (s), room (s),
      program (s, by default the first that is installed),
      account (s, the folder of one of the accounts), mode (s) and confirmed (b) as for Chat.SetMode, worktree (b: it works in a new git worktree of
      the folder), and resume (s, a session). With no resume it has a new conversation, or, unless
      fresh (b) is given, that of the one unnamed terminal which is open there. With trust (b), the
      user trusts the folder. The option model (s) is as for Chat.SetModel.

      With prompt (s), which only the user may give, the agent is for that one task: it gets the prompt
      as its first message, and owns no other session, so any number can share a folder. An empty
      `name` then picks a free one. The option login (as) is as for Chat.Send.
    -->
    <method name="AddAgent">
      <annotation name="org.bullpen.Proxy" value="add_agent Agent"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="name" type="s" direction="in"/>
      <arg name="folder" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!-- `who` is an agent, or the session of a freelancer, who becomes the agent of its folder. -->
    <method name="RenameAgent">
      <annotation name="org.bullpen.Proxy" value="rename_agent Agent"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="name" type="s" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <method name="StarAgent">
      <annotation name="org.bullpen.Proxy" value="star_agent Agent"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="starred" type="b" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!--
      Its own process ends, and its hive tasks are cancelled. Its terminals go on, and its conversations
      stay. It fails with Busy while the agent is at work or has left processes running, which Chat.Stop ends.
    -->
    <method name="RemoveAgent">
      <annotation name="org.bullpen.Proxy" value="remove_agent Agent"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!-- Each with the properties of org.bullpen.Office1.Problem, as the files are now. -->
    <method name="ListProblems">
      <annotation name="org.bullpen.Proxy" value="problems Problem"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="problems" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The definitions that Claude Code loads for the user, and in the folders of agents, live
      sessions and recent runs; those with a desk first. Each has Name, Description, Source (user,
      project, plugin or built-in), Path, Color (#rrggbb), Model, Room (all s), HasDesk (b), Runs
      (u) and LastRunUSec (t). Option folder (s): only those that a session there can call. Waits
      for the text index.
    -->
    <method name="ListSpecialists">
      <annotation name="org.bullpen.Proxy" value="specialists Specialist"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="specialists" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Runs, latest first, each with the properties of org.bullpen.Office1.Run and its Brief and
      Answer (s). Options: session (s, a whole id), specialist (s), live (b: only those under way)
      and limit (u, 100 unless given, 1,000 at most). Waits for the text index.
    -->
    <method name="ListRuns">
      <annotation name="org.bullpen.Proxy" value="list_runs"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="runs" type="aa{sv}" direction="out"/>
    </method>

    <!-- One run as in ListRuns, by its id, a unique start of that, or a live run's name. -->
    <method name="FindRun">
      <annotation name="org.bullpen.Proxy" value="find_run_record"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="run" type="a{sv}" direction="out"/>
    </method>
  </interface>
</node>
