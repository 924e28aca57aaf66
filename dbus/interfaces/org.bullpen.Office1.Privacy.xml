<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    At /org/bullpen/Office1/switch/privacy, while Manager.SetNotification has "details" off. Meanwhile a label
    should show only a session's Name, Phase, Step, Cue, Shells and Subagents.
  -->
  <interface name="org.bullpen.Office1.Privacy">
    <!-- False just before it goes. -->
    <property name="On" type="b" access="read"/>
  </interface>
</node>
