<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!-- A task of the hive that is not finished, at /org/bullpen/Office1/task/ID. hive_check gives all of it. -->
  <interface name="org.bullpen.Office1.Task">
    <property name="Id" type="s" access="read"/>
    <property name="Title" type="s" access="read"/>
    <!-- created, proposing or in_progress; and just before it goes, completed or canceled. -->
    <property name="State" type="s" access="read"/>
    <property name="Creator" type="s" access="read"/>
    <property name="Assignee" type="s" access="read"/>
    <!-- The one under way, from 1. -->
    <property name="Step" type="u" access="read"/>
    <property name="Steps" type="u" access="read"/>
    <!-- Where its assignee works, or else its creator. -->
    <property name="Folder" type="s" access="read"/>
    <!-- When it was created. -->
    <property name="TimeUSec" type="t" access="read"/>
  </interface>
</node>
