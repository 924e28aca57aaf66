<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.bullpen.Office</id>
  <name>Bullpen</name>
  <summary>The office for your coding agents</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Bullpen shows each of your Claude Code sessions as a person in a 3D office. When one needs an
      answer it raises its hand, and your desktop tells you.
    </p>
    <ul>
      <li>Answer permissions, questions and plans from one inbox</li>
      <li>Chat, or use real terminals that outlast the window</li>
      <li>See the agents of other machines too, over ssh</li>
      <li>Search every conversation, and see what it cost</li>
    </ul>
  </description>
  <launchable type="desktop-id">org.bullpen.Office.desktop</launchable>
  <provides>
    <binary>bullpen-office</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
