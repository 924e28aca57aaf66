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
      <arg name="who" type="s" direction="in"/>
      <arg name="chat" type="a{sv}" direction="out"/>
    </method>

    <!--
      The message is on disk before the reply, which has the properties of
      org.bullpen.Office1.Delivery. Options: images (as: PNG, JPEG, GIF or WebP, each in Base64) and
      id (s: a UUID). A call with an id that was accepted before sends nothing, so one that got no
      reply can be repeated. The option login (as: ANTHROPIC_API_KEY=… and the variables of its endpoint)
      is for a process that this message starts, and is ignored from an agent. In a folder that is not
      trusted, the message stays queued behind a trust request.
    -->
    <method name="Send">
      <arg name="who" type="s" direction="in"/>
      <arg name="text" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="delivery" type="a{sv}" direction="out"/>
    </method>

    <!--
      By its id, or a unique start of that, with its whole Text. The last 1,000 that ended are kept.
    -->
    <method name="GetDelivery">
      <arg name="query" type="s" direction="in"/>
      <arg name="delivery" type="a{sv}" direction="out"/>
    </method>

    <!-- Replaces an undelivered or unconfirmed message with a new one. -->
    <method name="Resend">
      <arg name="query" type="s" direction="in"/>
      <arg name="delivery" type="a{sv}" direction="out"/>
    </method>

    <!-- Withdraws a queued message, or gives up on an undelivered or unconfirmed one. -->
    <method name="Discard">
      <arg name="query" type="s" direction="in"/>
    </method>

    <!-- Ends the turn, as Esc does. Messages that were not read yet become undelivered. -->
    <method name="Interrupt">
      <arg name="who" type="s" direction="in"/>
    </method>

    <!-- Ends the turn, the process, and all that it started. The next message resumes it. -->
    <method name="Stop">
      <arg name="who" type="s" direction="in"/>
    </method>

    <!--
      The processes that Stop would end besides the agent's own, such as one started with nohup. Each is a
      command line with its pid. An empty who is everybody.
    -->
    <method name="ListDetached">
      <arg name="who" type="s" direction="in"/>
      <arg name="processes" type="as" direction="out"/>
    </method>

    <!-- Stops the agent, and gives it a new conversation. -->
    <method name="Reset">
      <arg name="agent" type="s" direction="in"/>
    </method>

    <!-- Stops the agent, and gives it that conversation. -->
    <method name="Resume">
      <arg name="agent" type="s" direction="in"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="chat" type="a{sv}" direction="out"/>
    </method>

    <!--
      default, acceptEdits, plan, auto, dontAsk, or bypassPermissions, which needs the option
      confirmed (b). A caller that descends from a session gets NotAllowed.
    -->
    <method name="SetMode">
      <arg name="query" type="s" direction="in"/>
      <arg name="mode" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!-- An alias, an id, or default. -->
    <method name="SetModel">
      <arg name="query" type="s" direction="in"/>
      <arg name="model" type="s" direction="in"/>
      <arg name="agent" type="a{sv}" direction="out"/>
    </method>

    <!--
      Slash commands and skills, each with Name, Description and Hint (s). It starts the process.
    -->
    <method name="ListCommands">
      <arg name="who" type="s" direction="in"/>
      <arg name="commands" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Only on the private socket. From now on this connection gets Delta for these sessions, and for
      no others. One that is newly followed starts with what there is of its turn.
    -->
    <method name="Follow">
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
