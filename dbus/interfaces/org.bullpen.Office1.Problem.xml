<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    A mistake in agents.yaml or config.yaml, at /org/bullpen/Office1/problem/FILE until it is
    mended. The file's last good version stays in force.
  -->
  <interface name="org.bullpen.Office1.Problem">
    <property name="File" type="s" access="read"/>
    <!-- Counted from 1, or 0 if the fault is with the whole file. -->
    <property name="Line" type="u" access="read"/>
    <property name="Message" type="s" access="read"/>
  </interface>
</node>
