<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!-- Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager. -->
  <interface name="org.bullpen.Office1.Allowances">
    <!--
      Each limit has the properties of org.bullpen.Office1.Limit. Each spender has Account, Window, Session,
      Name and Title (s), and CostUSD and Percent (d). The five that have cost most in each window are listed.
    -->
    <method name="ListLimits">
      <annotation name="org.bullpen.Proxy" value="limits Limit Spender"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="limits" type="aa{sv}" direction="out"/>
      <arg name="spenders" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The daily budget, which has no Agent, and each agent's. Each has Agent and Name (s), BudgetUSD,
      CeilingUSD and SpentUSD (d), and UnpricedTokens and SinceUSec (t).
    -->
    <method name="ListBudgets">
      <annotation name="org.bullpen.Proxy" value="budgets Budget"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="budgets" type="aa{sv}" direction="out"/>
    </method>

    <!-- The agent may spend this many US dollars from now on. Zero takes its budget away. -->
    <method name="SetBudget">
      <annotation name="org.bullpen.Proxy" value="set_budget Budget"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="agent" type="s" direction="in"/>
      <arg name="usd" type="d" direction="in"/>
      <arg name="budget" type="a{sv}" direction="out"/>
    </method>
  </interface>
</node>
