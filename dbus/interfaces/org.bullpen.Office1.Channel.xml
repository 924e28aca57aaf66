<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    It is how `bullpen mcp` reaches the daemon. Open and Relay work only on the private socket.
  -->
  <interface name="org.bullpen.Office1.Channel">
    <!--
      Makes this connection the channel of the session from which the caller descends. From then on
      it gets only this interface's signals, and Stopping.
    -->
    <method name="Open">
      <annotation name="org.bullpen.Proxy" value="open_channel"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
    </method>

    <!--
      Claude Code has relayed a permission request, which also proves that the channel is on.
      Options: description (s), preview (s), time_usec (t), and again (b) if an earlier daemon may
      have had it.
    -->
    <method name="Relay">
      <annotation name="org.bullpen.Proxy" value="relay"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="request" type="s" direction="in"/>
      <arg name="tool" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!-- Registers `program mcp` as the user's MCP server called bullpen. -->
    <method name="Install">
      <annotation name="org.bullpen.Proxy" value="install_channel"/>
      <arg name="program" type="s" direction="in"/>
      <arg name="changed" type="b" direction="out"/>
    </method>

    <method name="Uninstall">
      <annotation name="org.bullpen.Proxy" value="uninstall_channel"/>
      <arg name="changed" type="b" direction="out"/>
    </method>

    <!-- A message for the session. -->
    <signal name="Deliver">
      <arg name="id" type="s"/>
      <arg name="text" type="s"/>
    </signal>

    <signal name="Verdict">
      <arg name="request" type="s"/>
      <arg name="allow" type="b"/>
    </signal>
  </interface>
</node>
