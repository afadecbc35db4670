<?xml version="1.0" encoding="UTF-8"?>
<!--
  An environment to try things in. Edit it in the window, with target-admin, or by hand:
  a save keeps comments, order and whatever it does not know.

  A relative path counts from this folder. The examples write under out/.
  The source Fleet makes up changes for as long as the adapter runs. So that they cannot fill the
  disk, the journal is small, and the targets that append get only Employees.
  capture/ has a few binary messages of the Event Replicator about the invented file 21, with its
  FDT, DDM and format buffer. Look into them with Inspect, or read them with an Event File source.
  To write a target of your own, copy one from packages/ with its icon, and register the copy.
-->
<Context formatVersion="1" name="Demo" colour="green" journalLimit="20">
  <Package path="packages/change_counter.py"/>
  <Package path="packages/audit_trail.py"/>
  <Package path="packages/masked_export.py"/>
  <Package path="packages/fleet_simulator.py"/>
  <Source name="Employees" type="Event File" description="An initial state, then changes" enabled="true">
    <Parameter name="source" value="events/employees.jsonl"/>
  </Source>
  <Source name="Fleet" type="Fleet Simulator" class="fleet_simulator.FleetSimulator" description="Made-up changes, without end" enabled="true"/>
  <Target name="Dump" type="Console Dump" class="builtin.ConsoleDump" description="Prints every event" source="Employees" enabled="true"/>
  <Target name="Warehouse" type="Database" class="builtin.Database" description="Tables that stay equal to the Adabas files" enabled="true">
    <Parameter name="url" value="sqlite:///out/warehouse.db"/>
  </Target>
  <Target name="Counts" type="Change Counter" class="change_counter.ChangeCounter" description="The smallest useful target" enabled="true"/>
  <Target name="Audit" type="Audit Trail" class="audit_trail.AuditTrail" description="For the auditors" source="Employees" enabled="true">
    <Parameter name="folder" value="out/audit"/>
    <Parameter name="fields">
      <Row>
        <Cell name="field" value="NAME"/>
        <Cell name="title" value="Surname"/>
      </Row>
      <Row>
        <Cell name="field" value="DEPT"/>
        <Cell name="title" value="Department"/>
      </Row>
      <Row>
        <Cell name="field" value="JOBTITLE"/>
        <Cell name="title" value="Job"/>
      </Row>
    </Parameter>
  </Target>
  <!-- The property table of this target is in packages/Export.Demo.properties. -->
  <Target name="Export" type="Masked Export" class="masked_export.MaskedExport" description="Employees without their private details" source="Employees" enabled="true">
    <Parameter name="file" value="out/employees-masked.jsonl"/>
  </Target>
</Context>
