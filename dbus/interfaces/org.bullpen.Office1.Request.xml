<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Something that waits for the user, at /org/bullpen/Office1/request/ID. It never changes, and has
    the same Id under the next daemon.
  -->
  <interface name="org.bullpen.Office1.Request">
    <property name="Id" type="s" access="read"/>
    <!-- permission, question, plan, elicitation, trust, budget or commands; or from the hive, proposal or pause. -->
    <property name="Kind" type="s" access="read"/>
    <!-- Who asks, for one that has no Session. -->
    <property name="From" type="s" access="read"/>
    <property name="Session" type="s" access="read"/>
    <!-- The subagent that asks, unless the session itself does. -->
    <property name="Run" type="s" access="read"/>
    <property name="Tool" type="s" access="read"/>
    <!-- One line, which may be cut short. -->
    <property name="Summary" type="s" access="read"/>
    <!-- Of Detail: command, diff, markdown or text. Show any other as text. -->
    <property name="Format" type="s" access="read"/>
    <!-- Whole, with invisible characters spelled out. -->
    <property name="Detail" type="s" access="read"/>
    <!-- The arguments that Detail does not show, one to a line. -->
    <property name="Notes" type="s" access="read"/>
    <!-- The warning that comes with it, such as that the command writes through a link. -->
    <property name="Reason" type="s" access="read"/>
    <!-- The latest prompt of its session, on one line. -->
    <property name="Prompt" type="s" access="read"/>
    <!-- Where its session works. -->
    <property name="Folder" type="s" access="read"/>
    <property name="Branch" type="s" access="read"/>
    <!-- What AllowAlways grants. Empty if that is not on offer. -->
    <property name="Always" type="s" access="read"/>
    <!-- The same in a few words, for a button. -->
    <property name="AlwaysLabel" type="s" access="read"/>
    <!-- A JSON list of {header, text, multiple, optional, options: [{label, description}]}. -->
    <property name="Questions" type="s" access="read"/>
    <!-- chat, hook, channel, connection, screen or hive. A channel has only a preview of a long input. A teammate's request is read from its lead's screen. -->
    <property name="Route" type="s" access="read"/>
    <property name="TimeUSec" type="t" access="read"/>
  </interface>
</node>
