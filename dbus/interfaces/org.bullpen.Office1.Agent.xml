<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!-- A person with a desk, at /org/bullpen/Office1/agent/ID. ID is escaped as for a session. -->
  <interface name="org.bullpen.Office1.Agent">
    <property name="Id" type="s" access="read"/>
    <property name="Name" type="s" access="read"/>
    <!-- dev, lead, devops, web, design, docs, qa or product. Treat any other as dev. -->
    <property name="Role" type="s" access="read"/>
    <!-- dev-floor, server-room, library or studio-b. Treat any other as dev-floor. -->
    <property name="Room" type="s" access="read"/>
    <property name="Cwd" type="s" access="read"/>
    <property name="Instructions" type="s" access="read"/>
    <!-- The program that its chat runs, by its name in Manager.ListPrograms. -->
    <property name="Program" type="s" access="read"/>
    <!-- The folder of the account that it was given, or empty for the default account. -->
    <property name="Account" type="s" access="read"/>
    <!-- Of its own chat: default, acceptEdits, plan, auto, dontAsk or bypassPermissions. -->
    <property name="PermissionMode" type="s" access="read"/>
    <!-- That mode's name, for people. -->
    <property name="ModeName" type="s" access="read"/>
    <!-- Of its own chat. Empty until one is chosen. -->
    <property name="Model" type="s" access="read"/>
    <!-- The session of its own chat, with or without a process or a transcript. -->
    <property name="Conversation" type="s" access="read"/>
    <property name="Starred" type="b" access="read"/>
    <!-- It stands in agents.yaml, covers subfolders too, and is renamed or removed only there. -->
    <property name="Declared" type="b" access="read"/>
    <!-- It was started for one task, and owns no other session of its folder. -->
    <property name="ForTask" type="b" access="read"/>
    <!-- As for a Session. -->
    <property name="Repository" type="s" access="read"/>
    <!-- Its figure, which is there with or without a session. -->
    <property name="Persona" type="s" access="read"/>
    <!-- The Id of the live session that its figure shows, if any. -->
    <property name="Session" type="s" access="read"/>
    <!-- That session's state, or idle. -->
    <property name="State" type="s" access="read"/>
    <!-- While it has no session, one line on the focus or the work that its chat will go on with. -->
    <property name="Aim" type="s" access="read"/>
    <!-- That of its session, or else of its conversation. -->
    <property name="Attention" type="s" access="read"/>
  </interface>
</node>
