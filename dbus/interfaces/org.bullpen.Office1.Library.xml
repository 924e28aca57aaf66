<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager.
    Whatever changes, fetches or runs something is only for the user. Calls that run git or Claude Code
    may take minutes. The option folder (s) names a project. The records have these keys, which are
    texts unless a type is given:

    A definition: Kind, Name, Path, Scope, Description, Model; Loads (b), Warnings (as), Uses (u), CostUSD (d).
    A document: Path, Text, Version, ReadOnly (a reason), Fields (JSON), Body, Fault; Files (as).
    A removal: Id, Path; TimeUSec (t).
    An offer: Kind, Name, Description, Url, Commit, Source, Text, Path, Diff, Error; Files and Powers (as), IsEdited (b).
    A marketplace: Name, Source. A plugin: Id, Description, Version, State; Errors (as).
    A run: Id, Workflow, Folder, Input, State, Steps (JSON); Revision (u), StartedUSec (t).
  -->
  <interface name="org.bullpen.Office1.Library">
    <!--
      As a session in the folder has them. With uses (b), it waits for the index.
      Options: folder (s).
    -->
    <method name="List">
      <annotation name="org.bullpen.Proxy" value="definitions Definition"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="definitions" type="aa{sv}" direction="out"/>
    </method>

    <!-- The folders of agents and of recent sessions. It waits for the index. -->
    <method name="ListProjects">
      <annotation name="org.bullpen.Proxy" value="projects"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="folders" type="as" direction="out"/>
    </method>

    <!--
      As JSON: nodes (kind, name, path, loads), and edges (from, to, how) between their places.
      Options: folder (s).
    -->
    <method name="GetGraph">
      <annotation name="org.bullpen.Proxy" value="graph"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="graph" type="s" direction="out"/>
    </method>

    <!--
      Returns once the digest of the files, the settings and the runs is another than the known one.
      It works only on the private socket.
      Options: folder (s).
    -->
    <method name="AwaitChange">
      <annotation name="org.bullpen.Proxy" value="await_library"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="known" type="t" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="digest" type="t" direction="out"/>
    </method>

    <!-- Takes a definition, a file of a skill, or a settings file. -->
    <method name="Read">
      <annotation name="org.bullpen.Proxy" value="read_document Document"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="document" type="a{sv}" direction="out"/>
    </method>

    <!--
      The scope is user, project or local.
      Options: folder (s).
    -->
    <method name="ReadSettings">
      <annotation name="org.bullpen.Proxy" value="read_settings Document"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="scope" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="document" type="a{sv}" direction="out"/>
    </method>

    <!--
      Changes a text, and saves nothing. The path tells its format. The changes are a JSON object with a
      value, or null, for each field; in a JSON file, dots lead through objects.
      Options: body (s).
    -->
    <method name="Compose">
      <annotation name="org.bullpen.Proxy" value="compose Document"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="text" type="s" direction="in"/>
      <arg name="changes" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="document" type="a{sv}" direction="out"/>
    </method>

    <!-- Conflict, unless the file still has that version. -->
    <method name="Save">
      <annotation name="org.bullpen.Proxy" value="save_document Document"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="version" type="s" direction="in"/>
      <arg name="text" type="s" direction="in"/>
      <arg name="document" type="a{sv}" direction="out"/>
    </method>

    <!--
      For the user, or in the folder's project. It starts from a template's name, or a copy of a path.
      Options: folder (s), template (s), copy (s), description (s).
    -->
    <method name="Create">
      <annotation name="org.bullpen.Proxy" value="create_definition"/>
      <arg name="kind" type="s" direction="in"/>
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>

    <method name="Rename">
      <annotation name="org.bullpen.Proxy" value="rename_definition"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="name" type="s" direction="in"/>
      <arg name="new_path" type="s" direction="out"/>
    </method>

    <!-- A skill goes with its folder. -->
    <method name="Remove">
      <annotation name="org.bullpen.Proxy" value="remove_definition Removal"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="removal" type="a{sv}" direction="out"/>
    </method>

    <!--
      The trash, latest first: Id, Path, Action, TimeUSec, and Change (deleted, overwritten, created or undone).
    -->
    <method name="ListRemovals">
      <annotation name="org.bullpen.Proxy" value="removals Removal"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="removals" type="aa{sv}" direction="out"/>
    </method>

    <!-- Takes the Id of one entry, or the Action of several. An empty one is the last action. -->
    <method name="Restore">
      <annotation name="org.bullpen.Proxy" value="restore_definition"/>
      <arg name="removal" type="s" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>

    <method name="ListTemplates">
      <annotation name="org.bullpen.Proxy" value="templates Offer"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="offers" type="aa{sv}" direction="out"/>
    </method>

    <!-- What a git repository has, or the folder of one that the URL links to. -->
    <method name="Fetch">
      <annotation name="org.bullpen.Proxy" value="fetch_offers Offer"/>
      <arg name="url" type="s" direction="in"/>
      <arg name="offers" type="aa{sv}" direction="out"/>
    </method>

    <!-- Fetches the repository of each import, and gives those that have changed there. -->
    <method name="ListUpdates">
      <annotation name="org.bullpen.Proxy" value="updates Offer"/>
      <arg name="offers" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Takes an offer. With path (s) it updates that copy. Powers need confirmed (b), and replacing the
      user's own text needs overwrite (b).
      Options: folder (s), and action (s: the same for all imports that Restore is to undo together).
    -->
    <method name="Import">
      <annotation name="org.bullpen.Proxy" value="import"/>
      <arg name="url" type="s" direction="in"/>
      <arg name="commit" type="s" direction="in"/>
      <arg name="source" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>

    <method name="ListMarketplaces">
      <annotation name="org.bullpen.Proxy" value="marketplaces Marketplace"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="marketplaces" type="aa{sv}" direction="out"/>
    </method>

    <!-- add takes a source, and update and remove a name. -->
    <method name="ChangeMarketplace">
      <annotation name="org.bullpen.Proxy" value="change_marketplace"/>
      <arg name="action" type="s" direction="in"/>
      <arg name="which" type="s" direction="in"/>
      <arg name="message" type="s" direction="out"/>
    </method>

    <method name="ListPlugins">
      <annotation name="org.bullpen.Proxy" value="plugins Plugin"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="plugins" type="aa{sv}" direction="out"/>
    </method>

    <!-- A line for each thing that it brings. -->
    <method name="DescribePlugin">
      <annotation name="org.bullpen.Proxy" value="describe_plugin"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="plugin" type="s" direction="in"/>
      <arg name="contents" type="as" direction="out"/>
    </method>

    <!-- install, enable, disable, update or uninstall. -->
    <method name="ChangePlugin">
      <annotation name="org.bullpen.Proxy" value="change_plugin"/>
      <arg name="action" type="s" direction="in"/>
      <arg name="plugin" type="s" direction="in"/>
      <arg name="message" type="s" direction="out"/>
    </method>

    <!--
      As this agent, or with an empty name as the assistant. Chat.Send takes its session.
      Options: folder (s).
    -->
    <method name="OpenTestChat">
      <annotation name="org.bullpen.Proxy" value="open_test_chat"/>
      <arg name="agent" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="session" type="s" direction="out"/>
    </method>

    <method name="StartWorkflow">
      <annotation name="org.bullpen.Proxy" value="start_workflow WorkflowRun"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="folder" type="s" direction="in"/>
      <arg name="input" type="s" direction="in"/>
      <arg name="run" type="a{sv}" direction="out"/>
    </method>

    <!-- The last 100, latest first. -->
    <method name="ListWorkflowRuns">
      <annotation name="org.bullpen.Proxy" value="workflow_runs WorkflowRun"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="runs" type="aa{sv}" direction="out"/>
    </method>

    <!-- Returns once its Revision is past this one. It works only on the private socket. -->
    <method name="AwaitWorkflowRun">
      <annotation name="org.bullpen.Proxy" value="await_workflow_run WorkflowRun"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="run" type="s" direction="in"/>
      <arg name="revision" type="u" direction="in"/>
      <arg name="later" type="a{sv}" direction="out"/>
    </method>

    <method name="StopWorkflow">
      <annotation name="org.bullpen.Proxy" value="stop_workflow WorkflowRun"/>
      <arg name="run" type="s" direction="in"/>
      <arg name="stopped" type="a{sv}" direction="out"/>
    </method>

    <!-- From this step, counted from 1, or with 0 from the first that is not complete. -->
    <method name="RetryWorkflow">
      <annotation name="org.bullpen.Proxy" value="retry_workflow WorkflowRun"/>
      <arg name="run" type="s" direction="in"/>
      <arg name="step" type="u" direction="in"/>
      <arg name="retried" type="a{sv}" direction="out"/>
    </method>
  </interface>
</node>
