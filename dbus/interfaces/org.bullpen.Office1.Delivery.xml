<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    A message that the daemon has accepted, at /org/bullpen/Office1/delivery/ID. It goes once it has
    shown its last state.
  -->
  <interface name="org.bullpen.Office1.Delivery">
    <!-- Its message in the transcript has the same. -->
    <property name="Id" type="s" access="read"/>
    <property name="Session" type="s" access="read"/>
    <property name="Agent" type="s" access="read"/>
    <!-- The first 16 KiB. -->
    <property name="Text" type="s" access="read"/>
    <property name="Images" type="u" access="read"/>
    <!--
      queued; unconfirmed (handed to a terminal); delivered (in the conversation); or undelivered
      (kept for Resend or Discard). The last is answered, interrupted, failed or discarded.
    -->
    <property name="State" type="s" access="read"/>
    <!-- own, socket or channel. -->
    <property name="Route" type="s" access="read"/>
    <!-- Why it is undelivered, or its turn failed. -->
    <property name="Error" type="s" access="read"/>
    <!-- The last words of its turn. -->
    <property name="Reply" type="s" access="read"/>
    <property name="TimeUSec" type="t" access="read"/>
    <!-- It begins a turn of its own, once the one before has ended. -->
    <property name="After" type="b" access="read"/>
    <!-- It waits for a limit that resets at this time. -->
    <property name="DueUSec" type="t" access="read"/>
    <property name="EndedUSec" type="t" access="read"/>
  </interface>
</node>
