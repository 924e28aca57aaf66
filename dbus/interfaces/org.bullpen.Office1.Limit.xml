<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!-- One limit of one account, at /org/bullpen/Office1/limit/WINDOW/ACCOUNT until it resets. -->
  <interface name="org.bullpen.Office1.Limit">
    <!-- The account's folder. -->
    <property name="Account" type="s" access="read"/>
    <!-- five_hour or seven_day. -->
    <property name="Window" type="s" access="read"/>
    <property name="UsedPercent" type="d" access="read"/>
    <property name="ResetsUSec" type="t" access="read"/>
    <!-- Only in Allowances.ListLimits: when the present pace uses it up, if that is before it resets. -->
    <property name="ReachesUSec" type="t" access="read"/>
  </interface>
</node>
