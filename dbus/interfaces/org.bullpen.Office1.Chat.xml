<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    `who` is an agent or a session. A call that has to start Claude Code may take some seconds.
  -->
  <interface name="org.bullpen.Office1.Chat">
    <!--
      Where a message would go: Agent, Session (empty if it would begin one), and Route (own,
      terminal, resume or new). Exit tells how the daemon's last process for it ended, unless it was told to,
      as `code 0` or `signal 9`, and LastWords what that printed if it crashed. All are s.
    -->
    <method name="GetChat">
      <annotation name="org.bullpen.Proxy" value="chat Chat"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="chat" type="a{sv}" direction="out"/>
    </method>

    <!--
      The message is on disk before the reply, which has the properties of
      org.bullpen.Office1.Delivery. Options: images (as: PNG, JPEG, GIF or WebP, each in Base64) and
      id (s: a UUID). A call with an id that was accepted before sends nothing, so one that got no
      reply can be repeated. The option login (as: ANTHROPIC_API_KEY=… and the variables of its endpoint)
      is for a process that this message starts, and is ignored from an agent. In a folder that is not
      trusted, the message stays queued behind a trust request. With the option after (b) it waits for
      the end of the turn, and becomes undelivered if that has no reply.
    -->
    <method name="Send">
      <annotation name="org.bullpen.Proxy" value="send_message Delivery"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="text" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="delivery" type="a{sv}" direction="out"/>
    </method>

    <!--
      By its id, or a unique start of that, with its whole Text. The last 1,000 that ended are kept.
    -->
    <method name="GetDelivery">
      <annotation name="org.bullpen.Proxy" value="delivery Delivery"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="delivery" type="a{sv}" direction="out"/>
    </method>

    <!-- Replaces an undelivered or unconfirmed message with a new one. -->
    <method name="Resend">
      <annotation name="org.bullpen.Proxy" value="resend Delivery"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="delivery" type="a{sv}" direction="out"/>
    </method>

    <!-- Withdraws a queued message, or gives up on an undelivered or unconfirmed one. -->
    <method name="Discard">
      <annotation name="org.bullpen.Proxy" value="discard"/>
      <arg name="query" type="s" direction="in"/>
    </method>

    <!--
      Tells a session whose last turn failed or was cut off to go on, and returns that message. A chat that
      has hit a limit is also told so at the reset, if it has not gone on by then. With the option at_reset
      (b), any session is told only then. The option login is as for Send.
    -->
    <method name="Retry">
      <annotation name="org.bullpen.Proxy" value="retry Delivery"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="deliveries" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Ends every turn that Interrupt can. It returns the names of those sessions, and of those that go on.
    -->
    <method name="InterruptAll">
      <annotation name="org.bullpen.Proxy" value="interrupt_all"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="interrupted" type="as" direction="out"/>
      <arg name="others" type="as" direction="out"/>
    </method>

    <!--
      Ends the turn, as Esc does, in a chat or in one of the daemon's terminals. Messages that were not read
      yet become undelivered.
    -->
    <method name="Interrupt">
      <annotation name="org.bullpen.Proxy" value="interrupt"/>
      <arg name="who" type="s" direction="in"/>
    </method>

    <!-- Ends the turn, the process, and all that it started. The next message resumes it. -->
    <method name="Stop">
      <annotation name="org.bullpen.Proxy" value="stop_chat"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
    </method>

    <!--
      The processes that Stop would end besides the agent's own, such as one started with nohup. Each is a
      command line with its pid. An empty who is everybody.
    -->
    <method name="ListDetached">
      <annotation name="org.bullpen.Proxy" value="detached"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="processes" type="as" direction="out"/>
    </method>

    <!-- Stops the agent, and gives it a new conversation. -->
    <method name="Reset">
      <annotation name="org.bullpen.Proxy" value="reset"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="agent" type="s" direction="in"/>
    </method>

    <!-- Stops the agent, and gives it that conversation. -->
    <method name="Resume">
      <annotation name="org.bullpen.Proxy" value="resume Chat"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="agent" type="s" direction="in"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="chat" type="a{sv}" direction="out"/>
    </method>

    <!--
      default, acceptEdits, plan, auto, dontAsk, or bypassPermissions, which needs the option
      confirmed (b). A caller that descends from a session gets NotAllowed.
    -->
    <method name="SetMode">
      <annotation name="org.bullpen.Proxy" value="set_mode Agent"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="mode" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!-- An alias, an id, or default. -->
    <method name="SetModel">
      <annotation name="org.bullpen.Proxy" value="set_model Agent"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="query" type="s" direction="in"/>
      <arg name="model" type="s" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!--
      Slash commands and skills, each with Name, Description and Hint (s). It starts the process.
    -->
    <method name="ListCommands">
      <annotation name="org.bullpen.Proxy" value="commands Command"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="commands" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Only on the private socket. From now on this connection gets Delta for these sessions, and for
      no others. One that is newly followed starts with what there is of its turn.
    -->
    <method name="Follow">
      <annotation name="org.bullpen.Proxy" value="follow"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="sessions" type="as" direction="in"/>
    </method>

    <!--
      More of a reply: Session, Reply (the Id that its messages will have in the transcript), Block
      (u), Kind and Text. Kind is text, thinking, or dropped for a block that was cut off.
    -->
    <signal name="Delta">
      <arg name="delta" type="a{sv}"/>
    </signal>
  </interface>
</node>
