<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    A request is named by its id, by a unique start of that, or by the name of whoever has no other. The
    first answer wins, and a later one gets AlreadyAnswered. A caller that descends from a session gets NotAllowed.

    An answer is on disk before the reply, which is its decision: Id, Kind, Session, Tool and
    Summary as in the request; Name; Outcome (allowed, always, denied, answered or cancelled; or closed
    or released, until the transcript shows what was answered in a terminal),
    Detail and Source (all s); Pid (u) and TimeUSec (t).
  -->
  <interface name="org.bullpen.Office1.Inbox">
    <!-- Oldest first, each with the properties of org.bullpen.Office1.Request. -->
    <method name="ListRequests">
      <annotation name="org.bullpen.Proxy" value="requests Request"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="requests" type="aa{sv}" direction="out"/>
    </method>

    <!-- For a permission or a plan. -->
    <method name="Allow">
      <annotation name="org.bullpen.Proxy" value="allow_once Decision"/>
      <arg name="request" type="s" direction="in"/>
      <arg name="decision" type="a{sv}" direction="out"/>
    </method>

    <!--
      Also grants what the request's Always describes. The decision's Covers (as) has the ids of the open
      requests that the same grant covers. They stay open.
    -->
    <method name="AllowAlways">
      <annotation name="org.bullpen.Proxy" value="allow_always Decision"/>
      <arg name="request" type="s" direction="in"/>
      <arg name="decision" type="a{sv}" direction="out"/>
    </method>

    <!-- For any request. The agent reads the reason, which may be empty. -->
    <method name="Deny">
      <annotation name="org.bullpen.Proxy" value="deny Decision"/>
      <arg name="request" type="s" direction="in"/>
      <arg name="reason" type="s" direction="in"/>
      <arg name="decision" type="a{sv}" direction="out"/>
    </method>

    <!--
      A label or any other text for each question, with ", " between several labels. A single
      question that takes several choices may have them one by one.
    -->
    <method name="Answer">
      <annotation name="org.bullpen.Proxy" value="answer Decision"/>
      <arg name="request" type="s" direction="in"/>
      <arg name="choices" type="as" direction="in"/>
      <arg name="decision" type="a{sv}" direction="out"/>
    </method>

    <!-- Latest first. Options: session (s, a whole id) and limit (u, 50 unless given). -->
    <method name="ListDecisions">
      <annotation name="org.bullpen.Proxy" value="decisions Decision"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="decisions" type="aa{sv}" direction="out"/>
    </method>
  </interface>
</node>
