<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager. `who` is
    an agent or a session.
  -->
  <interface name="org.bullpen.Office1.Queue">
    <!--
      Everybody who needs the user, the most urgent and then the oldest first, each with the properties of
      org.bullpen.Office1.Attention. A request of the hive's has no Session. Options: snoozed (b) adds those
      that are, and restorable (b) adds those that need nothing but can be restored.
    -->
    <method name="ListAttention">
      <annotation name="org.bullpen.Proxy" value="attention Attention"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="queue" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Takes replies, errors and interruptions out of the queue, and returns those. A request stays. Options:
      all (b) in place of any who, and undo (b), which puts back what came last and ends a snooze.
    -->
    <method name="MarkSeen">
      <annotation name="org.bullpen.Proxy" value="mark_seen Attention"/>
      <arg name="who" type="as" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="changed" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The user has been shown what this session had replied by that time, or with zero by now. An error stays.
    -->
    <method name="Look">
      <annotation name="org.bullpen.Proxy" value="look"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="time_usec" type="t" direction="in"/>
    </method>

    <!-- Puts off what it needs now. Anything new comes at once. -->
    <method name="Snooze">
      <annotation name="org.bullpen.Proxy" value="snooze Attention"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="duration_usec" type="t" direction="in"/>
      <arg name="attention" type="a{sv}" direction="out"/>
    </method>

    <!--
      What each session has done since the user last looked at it, or with the option since_usec (t) since
      then. Each has Session, Agent, Name, Title, Folder, Outcome (working, waiting, done, error or
      interrupted), Detail and LastReply (s), Prompts (as), Turns (u), CostUSD (d), and BeganUSec, EndedUSec,
      Tokens and UnpricedTokens (t).
    -->
    <method name="ListRecaps">
      <annotation name="org.bullpen.Proxy" value="recaps Recap"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="recaps" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The latest turns of the live and the recent sessions, latest first. Each has Session, Name, Prompt,
      Outcome and Summary (s), and BeganUSec and EndedUSec (t). One that has ended also has Tokens and
      UnpricedTokens (t), and CostUSD (d). Option: limit (u, 100 unless given).
    -->
    <method name="ListTurns">
      <annotation name="org.bullpen.Proxy" value="turns Turn"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="turns" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Starts the process of a session that was lost, and sends it nothing. Calls take turns. It returns the
      session as it was listed. The options are those of Terminals.OpenFor.
    -->
    <method name="Restore">
      <annotation name="org.bullpen.Proxy" value="restore Attention"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="restored" type="a{sv}" direction="out"/>
    </method>

    <!-- They are no longer offered. Their conversations stay. -->
    <method name="GiveUpRestoring">
      <annotation name="org.bullpen.Proxy" value="give_up_restoring"/>
      <arg name="who" type="as" direction="in"/>
    </method>

    <!--
      Says where a session lives: Session, Name, Kind (terminal, tmux, chat, elsewhere or closed), Terminal,
      Socket, Pane and Text (s). In tmux it selects the pane, and with the option switch (b) it takes the
      client that was last used there, which IsShown (b) confirms.
    -->
    <method name="Go">
      <annotation name="org.bullpen.Proxy" value="go Whereabouts"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="whereabouts" type="a{sv}" direction="out"/>
    </method>
  </interface>
</node>
