<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    A project that has any source, while a session works in it or a client waits for it, at
    /org/bullpen/Office1/project/ROOT. A text is empty for a missing source. Projects.Get gives all of it.
  -->
  <interface name="org.bullpen.Office1.Project">
    <property name="Root" type="s" access="read"/>
    <property name="PlansDone" type="u" access="read"/>
    <property name="PlansTotal" type="u" access="read"/>
    <property name="TasksDone" type="u" access="read"/>
    <property name="TasksTotal" type="u" access="read"/>
    <!-- "7/15 › 36/45". This text and those below are for people, and their wording may change. -->
    <property name="Progress" type="s" access="read"/>
    <property name="Git" type="s" access="read"/>
    <property name="Health" type="s" access="read"/>
    <!-- good, warning, bad or plain. Treat any other as plain. -->
    <property name="HealthTone" type="s" access="read"/>
    <property name="Orchestration" type="s" access="read"/>
    <!-- It differs whenever anything in the overview does. -->
    <property name="Digest" type="t" access="read"/>
  </interface>
</node>
