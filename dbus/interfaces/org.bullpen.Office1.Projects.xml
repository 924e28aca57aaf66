<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Plans, health and focus, at /org/bullpen/Office1. A folder is any in the project. A session is named as for
    Manager.FindSession, and an empty one is the one that the caller descends from.
  -->
  <interface name="org.bullpen.Office1.Projects">
    <!--
      Reads the project now. Both results are JSON, as `bullpen project` prints it.
      Options: "refresh" (b) also runs the diagnostics command; "change" (s) selects a change for inspection;
      "session" (s) selects the one that this session is focused on, if it is.
    -->
    <method name="Get">
      <annotation name="org.bullpen.Proxy" value="get_project"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="folder" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="overview" type="s" direction="out"/>
      <arg name="sources" type="s" direction="out"/>
    </method>
    <!-- Watches the project until its Digest is not the known one. Only on the private socket. -->
    <method name="AwaitChange">
      <annotation name="org.bullpen.Proxy" value="await_project"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="folder" type="s" direction="in"/>
      <arg name="known" type="t" direction="in"/>
      <arg name="digest" type="t" direction="out"/>
    </method>
    <!-- The action is status, set, validate or clear. Only set takes an intent. It gives the session's properties. -->
    <method name="Work">
      <annotation name="org.bullpen.Proxy" value="work Session"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="action" type="s" direction="in"/>
      <arg name="intent" type="s" direction="in"/>
      <arg name="record" type="a{sv}" direction="out"/>
    </method>
    <!-- The action is status, set, replace or clear. Set fails with Conflict while another task is focused. -->
    <method name="Focus">
      <annotation name="org.bullpen.Proxy" value="focus Session"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="session" type="s" direction="in"/>
      <arg name="action" type="s" direction="in"/>
      <arg name="change" type="s" direction="in"/>
      <arg name="task" type="s" direction="in"/>
      <arg name="record" type="a{sv}" direction="out"/>
    </method>
    <!-- Makes a program and its arguments Claude Code's status line. With no words, restores what was there. -->
    <method name="SetStatusLine">
      <annotation name="org.bullpen.Proxy" value="set_status_line"/>
      <arg name="words" type="as" direction="in"/>
      <arg name="file" type="s" direction="out"/>
      <arg name="changed" type="b" direction="out"/>
    </method>

    <!--
      The files and folders under `folder` whose paths fit `typed`, best first and 50 at most. Paths are
      relative, and a folder's ends in a slash. What git ignores is left out.
    -->
    <method name="SuggestFiles">
      <annotation name="org.bullpen.Proxy" value="suggest_files"/>
      <arg name="folder" type="s" direction="in"/>
      <arg name="typed" type="s" direction="in"/>
      <arg name="paths" type="as" direction="out"/>
    </method>

    <!-- The folders whose whole paths complete `typed`, which is absolute or starts with ~. There are 50 at most. -->
    <method name="SuggestFolders">
      <annotation name="org.bullpen.Proxy" value="suggest_folders"/>
      <arg name="typed" type="s" direction="in"/>
      <arg name="paths" type="as" direction="out"/>
    </method>
  </interface>
</node>
