<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    From Resume on, the methods are only for the user: a caller that descends from a session gets
    NotAllowed.
  -->
  <interface name="org.bullpen.Office1.Hive">
    <!--
      Calls one of the MCP tools. The arguments and the result are JSON objects, and a refusal is
      InvalidArgument. A caller that descends from a session speaks as its person. Any other speaks as
      the user, unless it names a connection, which hive_start then binds to a name.
      Options: connection (s), a random id; folder (s), from which relative paths start;
      in_session (b), to wait a few seconds for a session that is only just starting; session (s), the id of
      the caller's session where one process runs several.
    -->
    <method name="Call">
      <annotation name="org.bullpen.Proxy" value="call_hive"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="tool" type="s" direction="in"/>
      <arg name="arguments" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>

    <!--
      Returns once the connection's member has unread mail with a later seq, with the latest seq and a
      line about it. It works only on the private socket, and never returns for a session.
    -->
    <method name="AwaitMail">
      <annotation name="org.bullpen.Proxy" value="await_mail"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="connection" type="s" direction="in"/>
      <arg name="after" type="t" direction="in"/>
      <arg name="latest" type="t" direction="out"/>
      <arg name="summary" type="s" direction="out"/>
    </method>

    <!-- Node and Url (s); Agents, Teams, OpenTasks, Unread and Peers (u); Paused (as). -->
    <method name="GetStatus">
      <annotation name="org.bullpen.Proxy" value="hive_status HiveStatus"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="status" type="a{sv}" direction="out"/>
    </method>

    <!--
      The bearer token with which an HTTP client is this member, whose name nobody can resume without
      it from then on. A session gets its own.
    -->
    <method name="GetToken">
      <annotation name="org.bullpen.Proxy" value="hive_token"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="name" type="s" direction="in"/>
      <arg name="token" type="s" direction="out"/>
    </method>

    <!-- Ends the pause of a room or a task. -->
    <method name="Resume">
      <annotation name="org.bullpen.Proxy" value="resume_room"/>
      <arg name="room" type="s" direction="in"/>
    </method>

    <!-- With its token, its leases and its unread mail. -->
    <method name="Remove">
      <annotation name="org.bullpen.Proxy" value="remove_member"/>
      <arg name="member" type="s" direction="in"/>
    </method>

    <!-- Deletes every message, team, task and lease. Members and peers stay. -->
    <method name="Clear">
      <annotation name="org.bullpen.Proxy" value="clear_hive"/>
    </method>

    <!-- This node's name. -->
    <method name="SetNode">
      <annotation name="org.bullpen.Proxy" value="set_node"/>
      <arg name="name" type="s" direction="in"/>
    </method>

    <!-- Or changes it. Options: ca (s), the path of the certificates to trust. -->
    <method name="AddPeer">
      <annotation name="org.bullpen.Proxy" value="add_peer"/>
      <arg name="name" type="s" direction="in"/>
      <arg name="url" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <method name="RemovePeer">
      <annotation name="org.bullpen.Proxy" value="remove_peer"/>
      <arg name="name" type="s" direction="in"/>
    </method>

    <!-- Returns the names that are exposed to that peer now. -->
    <method name="Expose">
      <annotation name="org.bullpen.Proxy" value="expose"/>
      <arg name="peer" type="s" direction="in"/>
      <arg name="add" type="as" direction="in"/>
      <arg name="remove" type="as" direction="in"/>
      <arg name="exposed" type="as" direction="out"/>
    </method>

    <!--
      Something has been added to a room or a task: Seq (t) and Room (s), and the personas of its
      Sender (s) and Recipients (as). With no Room, anything else has changed.
    -->
    <signal name="Posted">
      <arg name="event" type="a{sv}"/>
    </signal>
  </interface>
</node>
