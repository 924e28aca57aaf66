<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    One call of a specialist that is under way, at /org/bullpen/Office1/run/ID. State becomes
    "ended" just before the object goes. A run that is sent a further message comes back.
  -->
  <interface name="org.bullpen.Office1.Run">
    <property name="Id" type="s" access="read"/>
    <property name="Session" type="s" access="read"/>
    <!-- The run that called it, unless the session itself did. -->
    <property name="Parent" type="s" access="read"/>
    <!-- The id of the caller's tool call. -->
    <property name="Call" type="s" access="read"/>
    <property name="Specialist" type="s" access="read"/>
    <!-- The specialist's name, numbered for a colleague: "Explore · 2". Unique among live runs. -->
    <property name="Name" type="s" access="read"/>
    <property name="Description" type="s" access="read"/>
    <!-- thinking, working, waiting or ended. -->
    <property name="State" type="s" access="read"/>
    <!-- Once it has ended: completed, failed or killed. -->
    <property name="Outcome" type="s" access="read"/>
    <property name="Activity" type="s" access="read"/>
    <property name="Model" type="s" access="read"/>
    <property name="StartedUSec" type="t" access="read"/>
    <property name="EndedUSec" type="t" access="read"/>
    <property name="Tokens" type="t" access="read"/>
    <!-- Of the tokens that have a price. -->
    <property name="CostUSD" type="d" access="read"/>
    <!-- Tokens of models that the model table lacks. -->
    <property name="UnpricedTokens" type="t" access="read"/>
  </interface>
</node>
