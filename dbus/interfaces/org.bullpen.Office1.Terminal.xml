<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    A terminal that the daemon owns, at /org/bullpen/Office1/terminal/ID. It goes once it has shown
    the state closed.
  -->
  <interface name="org.bullpen.Office1.Terminal">
    <property name="Id" type="s" access="read"/>
    <!-- Unique among those that are not closed. -->
    <property name="Name" type="s" access="read"/>
    <!-- command (made by Start), shell, or claude for any agent's program. -->
    <property name="Kind" type="s" access="read"/>
    <property name="Command" type="s" access="read"/>
    <property name="Cwd" type="s" access="read"/>
    <!-- What its session works towards, or else that session's name or its folder's. -->
    <property name="Title" type="s" access="read"/>
    <!-- running, exited (a command, until it is closed) or closed. -->
    <property name="State" type="s" access="read"/>
    <!-- Once it has ended. 128 and the number for a signal, and -1 if its keeper was lost. -->
    <property name="ExitCode" type="i" access="read"/>
    <property name="Pid" type="u" access="read"/>
    <property name="Columns" type="u" access="read"/>
    <property name="Rows" type="u" access="read"/>
    <!-- The agent for whom it was opened. -->
    <property name="Agent" type="s" access="read"/>
    <property name="Specialist" type="s" access="read"/>
    <!-- The session that runs in it, or that last did. -->
    <property name="Session" type="s" access="read"/>
    <!-- A command that is a coding agent. -->
    <property name="Worker" type="b" access="read"/>
    <!-- The session that started it. -->
    <property name="Orchestrator" type="s" access="read"/>
    <!-- What its program reports through OSC 7501: idle, working, blocked, done or error. -->
    <property name="Status" type="s" access="read"/>
    <property name="StatusMessage" type="s" access="read"/>
    <property name="StartedUSec" type="t" access="read"/>
    <property name="EndedUSec" type="t" access="read"/>
  </interface>
</node>
