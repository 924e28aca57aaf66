<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    A session that needs the user or can be restored, at /org/bullpen/Office1/attention/SESSION. It outlasts
    the session.
  -->
  <interface name="org.bullpen.Office1.Attention">
    <!-- request, error, interrupted or done. Empty for one that can only be restored. -->
    <property name="Kind" type="s" access="read"/>
    <property name="Session" type="s" access="read"/>
    <property name="Agent" type="s" access="read"/>
    <property name="Name" type="s" access="read"/>
    <!-- One line: the request, the error, the prompt whose turn was cut off, or the reply's last line. -->
    <property name="Summary" type="s" access="read"/>
    <property name="SinceUSec" type="t" access="read"/>
    <!-- Only in Queue.ListAttention: the id of its oldest request. -->
    <property name="Request" type="s" access="read"/>
    <!-- For done. One of more than 2,000 bytes lacks its middle. -->
    <property name="Reply" type="s" access="read"/>
    <!-- For done: how long the turn took. -->
    <property name="TookMSec" type="t" access="read"/>
    <property name="Title" type="s" access="read"/>
    <property name="Folder" type="s" access="read"/>
    <property name="Persona" type="s" access="read"/>
    <!-- While this is not zero, it is not in the queue. -->
    <property name="SnoozedUntilUSec" type="t" access="read"/>
    <!-- When the limit that has stopped it resets. -->
    <property name="LimitedUntilUSec" type="t" access="read"/>
    <!-- chat or terminal, if it can be restored. -->
    <property name="RestoresAs" type="s" access="read"/>
  </interface>
</node>
